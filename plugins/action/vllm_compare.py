"""Runs vllm_compare on the controller."""

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import Refusal
from ..plugin_utils._action import Action, Result
from ..plugin_utils._sweep import results, text_files


class ActionModule(Action):
    _requires_connection = False
    OPTIONS = {name: {"type": "path", "required": True} for name in ("first", "second")}  # noqa: RUF012

    def act(self, arguments: dict[str, Any]) -> Result:
        if not (arguments["first"] and arguments["second"]):
            raise Refusal("Two runs are needed.", "Give their folders as first and second.")
        table = text_files.comparison(results.load(arguments["first"]), results.load(arguments["second"]))
        Display().display(f"\n{table}")
        return {"table": table}
