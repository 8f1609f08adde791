"""Runs vllm_sweep on the controller."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ansible import context

from ..module_utils._base.errors import Refusal
from ..module_utils._spec.release import DEFAULT_SERVICE
from ..plugin_utils._action import Action, Result
from ..plugin_utils._desired import catalog
from ..plugin_utils._report import commands
from ..plugin_utils._rollout import facts
from ..plugin_utils._rollout.attempt import Attempt
from ..plugin_utils._sweep import outputs, results, schedule, space, text_files, winners
from ..plugin_utils._sweep.space import Space


class ActionModule(Action):
    OPTIONS = {  # noqa: RUF012
        "step": {
            "type": "str",
            "required": True,
            "choices": ["check", "expand", "assign", "trials", "report"],
        },
        "space": {"type": "raw", "required": True},
        "model": {"type": "str", "default": ""},
        "target": {"type": "raw"},
        "engine": {"type": "dict"},
        "hosts": {"type": "dict"},
        "checked": {"type": "list", "elements": "raw", "default": []},
        "bench": {"type": "dict", "default": {}},
        "dest": {"type": "path"},
    }

    def act(self, arguments: dict[str, Any]) -> Result:
        searched = space.find(arguments["space"])
        given = {**arguments, "target": _target(arguments["target"])}
        given["model"] = given["model"] or catalog.name_of(searched.model)
        return dict(getattr(self, f"_{given['step']}")(searched, given))

    def _check(self, searched: Space, given: dict[str, Any]) -> Result:
        method = {name: getattr(searched, name) for name in ("speculates", "rounds", "range_ratio")}
        return {"model": given["model"], "prompts": str(searched.prompts or ""), **method}

    def _expand(self, searched: Space, given: dict[str, Any]) -> Result:
        attempt = self._attempt(self.task_vars["inventory_hostname"])
        return schedule.trials(searched, attempt.wanted, given["engine"], attempt.observed.gpus)

    def _assign(self, searched: Space, given: dict[str, Any]) -> Result:
        plan = schedule.assign(searched, given["hosts"])
        self.show(schedule.describe(plan), "block")
        return {"hosts": plan}

    def _trials(self, searched: Space, given: dict[str, Any]) -> Result:
        trials = [
            {
                **schedule.runnable(searched, model["item"], given["bench"]),
                "engine": given["engine"],
                "model": model,
                "weights": weights,
            }
            for model, weights in given["checked"]
        ]
        return {"trials": trials}

    def _report(self, searched: Space, given: dict[str, Any]) -> Result:
        hosts = {host: {**each, **self._learnt(host)} for host, each in given["hosts"].items()}
        run = results.assemble(searched, hosts, given["target"])
        try:
            folder = outputs.new_folder(run, Path(given["dest"]).absolute())
            if given["target"]:
                launcher = commands.launcher("pivot", context.CLIARGS, self.task_vars["ansible_inventory_sources"])
                service = self._attempt(self.task_vars["inventory_hostname"]).service
                launcher += [] if service == DEFAULT_SERVICE else ["-e", f"service={service}"]
                run["choices"] = winners.choices(run, hosts, folder, launcher)
            outputs.write(run, folder)
        except OSError as error:
            raise Refusal(str(Refusal.from_os_error(error)), "The hosts keep their points for the next run.") from error
        self.show(f"{text_files.summary(run)}\nThe results are in {folder}.", "block")
        return {"changed": True, "run": run, "folder": str(folder)}

    def _learnt(self, host: str) -> dict[str, Any]:
        attempt = self._attempt(host)
        return {
            "failures": attempt.failures,
            "noted": attempt.trials,
            "kin": attempt.kin,
            "asked": attempt.wants["asked"],
        }

    def _attempt(self, host: str) -> Attempt:
        if not (attempt := facts.attempt_of(self.task_vars["hostvars"], host)):
            raise Refusal(f"This run has not looked at {host}.", "Run the whole playbook.")
        return attempt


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
