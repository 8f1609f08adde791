"""Runs vllm_compare on the controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import Refusal
from ..plugin_utils._action import Action, Result
from ..plugin_utils._sweep import outputs, results, text_files


class ActionModule(Action):
    _requires_connection = False
    OPTIONS = {  # noqa: RUF012
        "first": {"type": "path", "required": True},
        "second": {"type": "path", "required": True},
        "dest": {"type": "path"},
    }

    def act(self, arguments: dict[str, Any]) -> Result:
        if not (arguments["first"] and arguments["second"]):
            raise Refusal("Two runs are needed.", "Give their folders as first and second.")
        runs = results.load(arguments["first"]), results.load(arguments["second"])
        table = text_files.compared(*runs)
        Display().display(f"\n{table}")
        if not arguments["dest"] or self._task.check_mode:
            return {"table": table}
        page = outputs.write_comparison(*runs, Path(arguments["dest"]).absolute())
        Display().display(f"The chart is in {page}.\n")
        return {"table": table, "page": str(page)}
