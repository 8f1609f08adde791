# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs vllm_request on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._errors import Refusal
from ..module_utils._host.hardware import Hardware
from ..plugin_utils._catalog import stored_checkpoints
from ..plugin_utils._request import Wishes

OPTIONS = {
    "wishes": {"type": "dict", "required": True},
    "host": {"type": "dict"},
    "hardware": {"type": "str"},
    "nodes": {"type": "int", "default": 1},
}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, arguments = self.validate_argument_spec(OPTIONS, mutually_exclusive=[("host", "hardware")])
        try:
            wishes, host = Wishes(arguments["wishes"]), arguments["host"]
            if arguments["hardware"]:
                host = {"gpus": Hardware.parse(arguments["hardware"]).gpus, "record": {"current": None, "history": []}}
            if not host:
                return {"changed": False, "request": None}
            request = wishes.request(host, arguments["nodes"])
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
        stored = stored_checkpoints([snapshot["repo"] for snapshot in request["snapshots"]])
        return {"changed": False, "request": request, "stored": stored}
