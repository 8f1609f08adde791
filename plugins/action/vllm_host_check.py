"""Runs vllm_host_check on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils import _waivers
from ..module_utils._checks import failure_message
from ..module_utils._engine import options
from ..module_utils._errors import Refusal
from ..module_utils._host import gate
from ..module_utils._host.hardware import Hardware
from ..module_utils._module import PREDICTION_OPTIONS
from ..module_utils._release.layout import Layout

OPTIONS = {
    "hardware": {"type": "raw", "required": True},
    "layout": {"type": "str", "default": "tp1"},
    "nodes": {"type": "int", "default": 1},
    "gpus": {"type": "list", "elements": "int", "default": []},
    "replaces": {"type": "list", "elements": "str", "default": []},
    **PREDICTION_OPTIONS,
}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, given = self.validate_argument_spec(OPTIONS)
        try:
            hardware, layout = (
                Hardware.parse(given["hardware"]).limited_to(given["gpus"]),
                Layout.parse(given["layout"]).share(max(1, given["nodes"])),
            )
            checks = gate.run(hardware, layout, options.merge(given["serve"]), given["env"], given["replaces"])
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
        checks = _waivers.apply(checks, given["waive"])
        message = failure_message(checks)
        return {"changed": False, "checks": checks, **({"failed": True, "msg": message} if message else {})}
