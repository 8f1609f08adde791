"""Runs vllm_compare on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._errors import Refusal
from ..plugin_utils._sweep import results, text_files


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, given = self.validate_argument_spec(
            {name: {"type": "path", "required": True} for name in ("first", "second")}
        )
        try:
            if not (given["first"] and given["second"]):
                raise Refusal("Two runs are needed.", "Give their folders as first and second.")
            table = text_files.comparison(results.load(given["first"]), results.load(given["second"]))
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
        Display().display(f"\n{table}")
        return {"changed": False, "table": table}
