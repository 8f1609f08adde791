"""Runs vllm_host_check on the controller."""

from __future__ import annotations

from typing import Any

from ..module_utils._base import waivers
from ..module_utils._base.checks import failure_message
from ..module_utils._gates import gpus_gate
from ..module_utils._host.hardware import Hardware
from ..module_utils._module import PREDICTION_OPTIONS
from ..module_utils._spec import options
from ..module_utils._spec.layout import Layout
from ..plugin_utils._action import Action, Result


class ActionModule(Action):
    _requires_connection = False
    OPTIONS = {  # noqa: RUF012
        "hardware": {"type": "raw", "required": True},
        "layout": {"type": "str", "default": "tp1"},
        "nodes": {"type": "int", "default": 1},
        "gpus": {"type": "list", "elements": "int", "default": []},
        "replaces": {"type": "list", "elements": "str", "default": []},
        **PREDICTION_OPTIONS,
    }

    def act(self, arguments: dict[str, Any]) -> Result:
        hardware = Hardware.parse(arguments["hardware"]).limited_to(arguments["gpus"])
        layout = Layout.parse(arguments["layout"]).share(max(1, arguments["nodes"]))
        checks = gpus_gate.run(
            hardware, layout, options.merge(arguments["serve"]), arguments["env"], arguments["replaces"]
        )
        checks = waivers.apply(checks, arguments["waive"])
        message = failure_message(checks)
        return {"checks": checks, **({"failed": True, "msg": message} if message else {})}
