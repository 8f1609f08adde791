# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs vllm_request on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._errors import Refusal
from ..plugin_utils._request import Wishes


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, arguments = self.validate_argument_spec(
            {"wishes": {"type": "dict", "required": True}, "host": {"type": "dict"}}
        )
        try:
            wishes = Wishes(arguments["wishes"])
            return {"changed": False, "request": wishes.request(arguments["host"]) if arguments["host"] else None}
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
