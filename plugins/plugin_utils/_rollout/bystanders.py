"""The services that a run looks at and leaves alone."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._spec.release import DEFAULT_SERVICE
from .._desired.plan import Plan
from .attempt import Attempt, Command, Fleet, Outcome
from .choosing import WISHING

UNDECLARED = "it is not declared in vllm_pivot_services"


def among(fleet: Fleet, hosts: Fleet, asked_for: str) -> dict[str, Attempt]:
    """`fleet` is one service on each host that has it, and `hosts` the whole run."""
    first = next(iter(fleet.values()))
    is_declared = any(each.wants.get("state") == "present" for each in fleet.values())
    if asked_for not in ("", DEFAULT_SERVICE):
        if not any(
            each.spec or each.wants.get("state") in ("present", "absent") or _is_known(each) for each in fleet.values()
        ):
            known = sorted({name for each in fleet.values() for name in each.observed.services})
            cause = f"No host of this run has a service {asked_for}.{suggestion(asked_for, known)}"
            raise Refusal(cause, f"They have {', '.join(known)}. To make a new one, give model= too.")
        # A model for a service that the inventory declares goes to the hosts that it is declared for.
        elsewhere = {
            host: replace(each.ends(Outcome.UNCHANGED, "this host does not have that service"), spec=None)
            for host, each in fleet.items()
            if not _is_known(each)
            and each.wants.get("state") not in ("present", "absent")
            and (is_declared or not each.spec)
        }
        return {**_without_a_model(fleet), **elsewhere}
    if first.command == Command.ROLLBACK and not (
        asked_for or first.wants["workflow"] or _was_moved_last(fleet, hosts)
    ):
        return {
            host: each.ends(Outcome.UNCHANGED, "left alone. The last rollout did not replace it.")
            for host, each in fleet.items()
        }
    return _without_a_model(fleet)


def _without_a_model(fleet: Fleet) -> dict[str, Attempt]:
    def left(attempt: Attempt) -> Attempt:
        reasons = [UNDECLARED] if attempt.wants.get("state") == "undeclared" else []
        return replace(attempt.ends(Outcome.UNCHANGED, *reasons), plan=Plan(reasons=reasons))

    return {
        host: left(each)
        for host, each in fleet.items()
        if each.command in WISHING
        and not each.spec
        and (each.wants.get("state") != "absent" or each.command != Command.PIVOT)
    }


def _is_known(attempt: Attempt) -> bool:
    return attempt.service in attempt.observed.services


def _was_moved_last(fleet: Fleet, hosts: Fleet) -> bool:
    """A service that the last rollout created has nothing to go back to."""
    everyone = [it for each in hosts.values() for it in each.all]
    if len({each.service for each in everyone}) == 1:
        return True
    latest = max(map(_began, everyone))
    return any(_began(each) == latest and each.found.record.history for each in fleet.values())


def _began(attempt: Attempt) -> str:
    return attempt.before.rollout.began if attempt.before and attempt.before.rollout else ""
