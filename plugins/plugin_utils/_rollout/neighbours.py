"""What the services of one host must not have in common."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.release import DEFAULT_SERVICE, names_in
from .._desired.plan import Action
from .attempt import Attempt, Outcome


def checked(attempt: Attempt) -> Attempt:
    """With each service that is wanted refused if they clash, and otherwise told whether it has neighbours."""
    serving = {name: each.record.current for name, each in attempt.observed.services.items()}
    wanted = {each.service: each for each in attempt.all if each.spec}
    leaving = [each.service for each in attempt.all if each.plan.action == Action.REMOVE]
    names = {name: current.release.names for name, current in serving.items() if current and name not in leaving}
    names.update({name: names_in(each.wanted.serve) for name, each in wanted.items()})
    try:
        _require_apart(names)
        if set(names) - {DEFAULT_SERVICE} and any(each.place.group for each in wanted.values()):
            raise Refusal("A group's hosts can have only the service default.", "Put the others on hosts of their own.")
        if set(names) - {DEFAULT_SERVICE} and any(each and each.group for each in serving.values()):
            raise Refusal("This host serves in a group.", "Put other services on hosts of their own.")
    except Refusal as refusal:
        return attempt.with_all(each.ends(Outcome.REFUSED, str(refusal)) for each in wanted.values())
    has_neighbours = len({*names, *leaving}) > 1
    return attempt.with_all(
        replace(
            each, wants={**each.wants, "is_placed": bool(each.observed.gpus and (has_neighbours or each.wanted.share))}
        )
        for each in wanted.values()
    )


def _require_apart(names: dict[str, list[str]]) -> None:
    owners = {DEFAULT_SERVICE: DEFAULT_SERVICE}
    for service, own in names.items():
        for name in own:
            if owners.setdefault(name, service) != service:
                cause = f"The services {owners[name]} and {service} would both answer to {name}."
                raise Refusal(cause, "Give one of them a served-model-name of its own.")
