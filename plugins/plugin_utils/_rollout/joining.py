"""A host that lacks an engine or a commit gets what the rest of the fleet has, also from outside the run's limit."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.deployment import group_of
from ...module_utils._spec.observed import Observed
from .._desired import kin
from .._desired.wishes import Wishes
from . import observing
from .attempt import Attempt, Command, Fleet, Outcome
from .run import Run


def joined(run: Run, fleet: Fleet) -> dict[str, Attempt]:
    """Each attempt with its spec, or refused."""
    # An earlier playbook of the same command may have left answers too.
    given = run.arguments.get("results", {}).get("others", {})
    answers = {host: given[host] for host in (run.outside() if given else []) if host in given}
    seen = {host: Observed.from_json(each["observed"]) for host, each in answers.items() if "observed" in each}
    seen.update({host: each.observed for host, each in fleet.items() if not each.notes})
    silent = [host for host in (*answers, *fleet) if host not in seen]

    def decided(attempt: Attempt) -> Attempt:
        if attempt.command == Command.SWEEP and attempt.host in seen:
            attempt = replace(attempt, kin=_single_kin(attempt, seen))
        if attempt.wishes is None:
            return attempt
        try:
            attempt = observing.with_spec(run, attempt, Wishes(attempt.wishes), seen)
        except Refusal as refusal:
            return attempt.ends(Outcome.REFUSED, str(refusal))
        unasked = [f"could not ask {', '.join(silent)} what the fleet serves"] if silent else []
        return replace(attempt, spec=replace(attempt.wanted, taken_over=[*attempt.wanted.taken_over, *unasked]))

    return {host: decided(each) for host, each in fleet.items()}


def _single_kin(attempt: Attempt, seen: dict[str, Observed]) -> list[str]:
    return sorted(
        host
        for host, each in seen.items()
        if kin.kind(each) == kin.kind(attempt.observed) and not group_of(each.service(attempt.service).record.current)
    )
