"""Runs vllm_sweep on the controller."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._errors import Refusal
from ..plugin_utils import _catalog
from ..plugin_utils._sweep import outputs, results, schedule, space, text_files

OPTIONS = {
    "step": {"type": "str", "required": True, "choices": ["check", "expand", "assign", "report"]},
    "space": {"type": "raw", "required": True},
    "model": {"type": "str", "default": ""},
    "target": {"type": "raw"},
    "request": {"type": "dict"},
    "engine": {"type": "dict"},
    "gpus": {"type": "list", "elements": "dict", "default": []},
    "hosts": {"type": "dict"},
    "dest": {"type": "path"},
}
NEEDS = [
    ("step", "expand", ("request", "engine")),
    ("step", "assign", ("hosts",)),
    ("step", "report", ("hosts", "dest")),
]


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, given = self.validate_argument_spec(OPTIONS, required_if=NEEDS)
        try:
            return {"changed": False, **_step(given)}
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
        except OSError as error:
            return {
                "failed": True,
                "msg": f"{Refusal.from_os_error(error)} The hosts keep their points for the next run.",
            }


def _step(given: dict[str, Any]) -> dict[str, Any]:
    searched, target = space.find(given["space"]), _target(given["target"])
    model = given["model"] or _catalog.name_of(searched.model)
    if given["step"] == "check":
        method = {name: getattr(searched, name) for name in ("speculates", "rounds", "range_ratio")}
        return {"model": model, "prompts": str(searched.prompts or ""), **method}
    if given["step"] == "expand":
        return schedule.trials(searched, given["request"], given["engine"], given["gpus"])
    if given["step"] == "assign":
        plan = schedule.assign(searched, given["hosts"])
        Display().display(schedule.describe(plan))
        return {"hosts": plan}
    run = results.assemble(searched, model, given["hosts"], target)
    folder = outputs.write(run, Path(given["dest"]).absolute())
    Display().display(f"\n{text_files.summary(run)}\nThe results are in {folder}.\n")
    return {"changed": True, "run": run, "folder": str(folder)}


def _target(given: Any) -> float | None:
    if given in (None, ""):
        return None
    try:
        target = float(given)
    except (TypeError, ValueError):
        target = math.nan
    if not 0 < target < math.inf:
        raise Refusal(f"The target is {given!r}.", "Give the tokens a second that a user must get, like 100.")
    return target
