"""What a step of the rollout can see and do. The action plugin provides it, and a test can stand in for that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._base import values
from ...module_utils._base.checks import Check, check
from ...module_utils._base.errors import Refusal
from .._desired.declared import Declared
from .attempt import Attempt, Fleet

Result = dict[str, Any]


class StepFailed(Refusal):
    """Fails the task, so that its rescue runs, and keeps what the step has learnt."""

    def __init__(self, attempt: Attempt, result: Mapping[str, Any]) -> None:
        super().__init__(str(result.get("msg", "")))
        self.attempt = attempt
        self.details = {key: result[key] for key in ("checks", "diagnosis", "gate") if key in result}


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
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the extra variables that are not empty
    of_the_host: Callable[[str], dict[str, Any]] | None = None  # `variables`, once those are one service's
    result: Result = field(default_factory=dict)  # what the task returns besides the attempts

    def hosts(self, own: Attempt) -> Fleet:
        """Each host of the run, with whichever of its services came last."""
        found = {name: own if name == own.host else self.attempt_of(name) for name in own.fleet or self.batch}
        return {name: attempt for name, attempt in found.items() if attempt}

    def fleet(self, own: Attempt) -> Fleet:
        """Those that have the same service."""
        return having(self.hosts(own), own.service)

    @property
    def declared(self) -> Declared:
        return Declared((self.of_the_host or self.variables)("vllm_pivot"), self.extra)

    def about(self, service: str) -> Run:
        """With the variables that this service gets."""
        of_the_host = self.of_the_host or self.variables

        def variables(role: str) -> dict[str, Any]:
            found = of_the_host(role)
            if role == "vllm_service":
                return {**found, "gpus": self.declared.gpus_of(service, found["gpus"])}
            return self.declared.pivot_of(service) if role == "vllm_pivot" else found

        return replace(self, variables=variables, of_the_host=of_the_host)

    def switch(self, attempt: Attempt, step: str, **arguments: Any) -> Result:
        """One step of the module vllm_switch. A job is followed through a lost connection."""
        settings = attempt.wants["switch"]
        given = {"step": step, "service": attempt.service, "holder": attempt.holder, "settings": settings, **arguments}
        patience = settings["reconnect_timeout"] if step in ("start", "commit", "restore") else 0
        answer = self.call("vllm_switch", values.to_json(given), patience)
        self.result.update({key: answer[key] for key in ("changed", "diff") if answer.get(key)})
        return answer


def having(hosts: Fleet, service: str) -> dict[str, Attempt]:
    return {name: each.of(service) for name, each in hosts.items() if service in (each.service, *each.services)}


def services_in(hosts: Fleet) -> list[str]:
    return list(dict.fromkeys(name for each in hosts.values() for name in each.services or [each.service]))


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
    """For a step in a rescue: the failed gate or task, and what failed in it."""
    task, result = (run.arguments["failure"][key] for key in ("task", "result"))
    details = (each["detail"] for each in checks_of(result) if each["status"] == "fail")
    where = f"The gate '{result['gate']}' failed" if "gate" in result else task
    return f"{where}: {' '.join(details)}"
