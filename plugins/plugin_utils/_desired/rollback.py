"""Which release each host goes back to."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.deployment import Deployment, id_of, label
from ...module_utils._spec.observed import Service
from ...module_utils._spec.record import Record

Fleet = Mapping[str, Service]


def named(fleet: Fleet, name: str) -> dict[str, Deployment | None]:
    """For each host, its latest release with this id or model name."""
    targets: dict[str, Deployment | None] = {}
    for host, service in fleet.items():
        if not (meant := [each for each in service.record.served if name in (each.id, each.release.name)]):
            raise Refusal(f"{host} has no release {name!r} to go back to.", _offer(service))
        # One that is gone is refused in the host's own row.
        targets[host] = next((each for each in meant if each.id not in service.gone), meant[0])
    return targets


def of_last_rollout(fleet: Fleet) -> dict[str, Deployment | None]:
    """The previous release for each host that the last rollout moved and that is not back yet. None for the others."""
    records = {host: service.record for host, service in fleet.items()}
    # After a removal, there is one thing to undo.
    moved = [host for host, known in records.items() if known.history and not known.current] or last_moved(records)
    if not any(known.history for known in ([records[host] for host in moved] or records.values())):
        host = (moved or list(fleet))[0]
        raise Refusal(f"{host} has no earlier release to go back to.", _offer(fleet[host]))
    return {host: known.history[0] if host in moved and known.history else None for host, known in records.items()}


def last_moved(records: Mapping[str, Record]) -> list[str]:
    """The hosts that serve what the fleet's last rollout brought them. A rollback is no rollout: it undoes one."""
    switches = {host: (known.current, _previous(known)) for host, known in records.items() if known.current}
    if not switches:
        return []
    after, before = max(switches.values(), key=lambda switch: _began(switch[0]))
    if _is_undo(after):
        if not before:
            return []
        after, before = before, after
    return [host for host, switch in switches.items() if not _is_undo(switch[0]) and _is_one(switch, (after, before))]


def _is_one(one: tuple[Deployment, Deployment | None], other: tuple[Deployment, Deployment | None]) -> bool:
    """Whether two hosts' switches belong to one rollout. The same switch, made host by host, counts as one too."""
    (ours, our_last), (theirs, their_last) = one, other
    if (ours.id, id_of(our_last)) == (theirs.id, id_of(their_last)):
        return True
    if ours.rollout or theirs.rollout:
        return bool(ours.rollout and theirs.rollout and ours.rollout.id == theirs.rollout.id)
    # Records of format 1 name no rollout. Hosts may differ in their layouts and options, but not in what changed.
    return _change(ours, our_last) == _change(theirs, their_last)


def _change(after: Deployment, before: Deployment | None) -> object:
    new, old = after.release, (before or after).release
    is_same_model = bool(before) and (old.name, old.model.commit) == (new.name, new.model.commit)
    differing = {
        name: new.serve.get(name) for name in {*new.serve, *old.serve} if new.serve.get(name) != old.serve.get(name)
    }
    return new.name, new.model.commit, new.engine["source"], (differing, old.env == new.env) if is_same_model else None


def _previous(known: Record) -> Deployment | None:
    return known.history[0] if known.history else None


def _began(deployment: Deployment) -> str:
    return deployment.rollout.began if deployment.rollout else deployment.since or ""


def _is_undo(deployment: Deployment) -> bool:
    return bool(deployment.rollout and deployment.rollout.is_undo)


def _offer(service: Service) -> str:
    whole = [label(each) for each in service.record.history if each.id not in service.gone]
    return f"Its earlier ones: {', '.join(whole) or 'none'}."
