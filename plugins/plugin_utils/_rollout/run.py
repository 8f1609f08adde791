"""What a step of the rollout can see and do. The action plugin provides it, and a test can stand in for that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base import values
from ...module_utils._base.checks import Check, check
from ...module_utils._base.errors import Refusal
from .attempt import Attempt, Fleet

Result = dict[str, Any]


class StepFailed(Refusal):
    """Fails the task, so that its rescue runs, and keeps what the step has learnt."""

    def __init__(self, attempt: Attempt, result: Mapping[str, Any]) -> None:
        super().__init__(str(result.get("msg", "")))
        self.attempt = attempt
        self.details = {key: result[key] for key in ("checks", "diagnosis") if key in result}


@dataclass
class Run:
    host: str
    arguments: Mapping[str, Any]  # the task's
    variables: Callable[[str], dict[str, Any]]  # a role's, by its name
    call: Callable[[str, Mapping[str, Any], float], Result]  # a module on the host, with patience for a lost connection
    attempt_of: Callable[[str], Attempt | None]
    inventory: Mapping[str, list[str]]
    batch: list[str]  # the hosts that run this task together
    check_mode: bool = False
    play_hosts: list[str] = field(default_factory=list)  # those of all batches
    outside: Callable[[], list[str]] = list  # the fleet's hosts that are not in this run
    named: Callable[[], set[str]] = set  # the hosts that the operator has named
    check_names: Callable[[], None] = lambda: None  # refuses a variable that is misspelt or misplaced
    say: Callable[[str], None] = lambda _line: None  # to the operator, at once
    command_for: Callable[[str], str] = str  # how to run the playbook of that name on this inventory
    owner: str = "a playbook"
    who: str = ""  # the account that started the run
    report_file: str = ""
    notify_url: str = field(default="", repr=False)
    scratch: str = ""  # a folder on the controller that goes when the run ends
    result: Result = field(default_factory=dict)  # what the task returns besides the attempts

    def fleet(self, own: Attempt) -> Fleet:
        found = {name: own if name == own.host else self.attempt_of(name) for name in own.fleet or self.batch}
        return {name: attempt for name, attempt in found.items() if attempt}

    def switch(self, attempt: Attempt, step: str, **arguments: Any) -> Result:
        """One step of the module vllm_switch. A job is followed through a lost connection."""
        settings = attempt.wants["switch"]
        given = {"step": step, "service": attempt.service, "holder": attempt.holder, "settings": settings, **arguments}
        patience = settings["reconnect_timeout"] if step in ("start", "commit", "restore") else 0
        answer = self.call("vllm_switch", values.to_json(given), patience)
        self.result.update({key: answer[key] for key in ("changed", "diff") if answer.get(key)})
        return answer


def checks_of(result: Mapping[str, Any] | None) -> list[Check]:
    """Those of a registered task. One that failed without any counts as a failed check."""
    if not result:
        return []
    if "results" in result:
        return [each for item in result["results"] for each in checks_of(item)]
    if result.get("checks"):
        return list(result["checks"])
    if result.get("failed") or result.get("unreachable"):
        return [check("task", "fail", str(result.get("msg", "The task failed.")))]
    return []


def error_of(run: Run) -> str:
    """For a step in a rescue: the failed task, and what failed in it."""
    details = (each["detail"] for each in checks_of(run.arguments["failure"]["result"]) if each["status"] == "fail")
    return f"{run.arguments['failure']['task']}: {' '.join(details)}"
