"""Runs vllm_plan on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils import _plan_table


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, arguments = self.validate_argument_spec({"hosts": {"type": "dict", "required": True}})
        table = _plan_table.render(arguments["hosts"])
        Display().display(f"\n{table}\n")
        return {"changed": False, "table": table}
