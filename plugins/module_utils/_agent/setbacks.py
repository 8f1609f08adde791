"""A failed verify, a rollback and a self-revert stay in view until a later switch or verify has passed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from .._base.errors import Refusal
from .._host import paths
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, id_of, label
from .._spec.observed import Setback, SetbackKind
from .._spec.record import Record
from .._switch import jobs

FORMAT = 1


def note_start(store: ServiceStore, candidate: Deployment) -> None:
    """A reboot forgets the switch, so only this shows afterwards that there was one."""
    _note(store, "start", label(candidate))


def note_verify(store: ServiceStore, release: str, failure: str) -> None:
    """It says nothing of a release that has come since the verify began."""
    if id_of(store.current()) == release:
        _note(store, "failed verify" if failure else "passed verify", failure)
        publish(store)


def standing(store: ServiceStore, known: Record) -> tuple[Setback, ...]:
    notes = _read(store).get(store.service, {})
    committed = max((each.since or "" for each in known.served), default="")
    passed = max(committed, notes.get("passed verify", {}).get("time", ""))
    found = [*_rollbacks(known), *_noted(store, known, notes, committed)]
    return tuple(each for each in found if each.time >= passed)


def publish(store: ServiceStore) -> None:
    """Hands the times to the gateway, which serves them as metrics. It forgets them at a reload."""
    times = dict.fromkeys(get_args(SetbackKind), 0)
    for each in standing(store, store.load()):
        times[each.kind] = max(
            times[each.kind], int(datetime.fromisoformat(each.time.replace("Z", "+00:00")).timestamp())
        )
    # HAProxy 2.4 counts `set var` as experimental.
    commands = ["experimental-mode on", *(f"set var proc.{kind} int({time})" for kind, time in times.items())]
    with contextlib.suppress(Refusal):  # a group's worker has no gateway
        store.host.haproxy.ask(";".join(commands))


def _rollbacks(known: Record) -> Iterator[Setback]:
    current, undone = known.current, known.last_rollback
    if current and current.rollout and current.rollout.is_undo and known.history:
        time = str(current.since)
        yield Setback("rollback", time, f"rolled back from {label(known.history[0])} at {time}: it was asked to")
    # The other two restores undo nothing that was meant to stay.
    if undone and (undone.get("failure") or undone["reason"] not in (jobs.SWEEP_ENDED, jobs.UNFINISHED_COMMIT)):
        failure = f" THAT FAILED: {undone['failure']}" if undone.get("failure") else ""
        text = f"rolled back from {undone['candidate'] or 'a switch'} at {undone['time']}: {undone['reason']}{failure}"
        yield Setback("revert" if undone["reason"] == jobs.ABANDONED else "rollback", undone["time"], text)


def _noted(store: ServiceStore, known: Record, notes: dict[str, Any], committed: str) -> Iterator[Setback]:
    if failed := notes.get("failed verify"):
        yield Setback("verify", failed["time"], f"failed its verify at {failed['time']}: {failed['text']}")
    start, ended = notes.get("start"), max(committed, (known.last_rollback or {}).get("time", ""))
    if start and start["time"] > ended and not jobs.is_under_way(store.host):
        text = f"rolled back from {start['text']} after {start['time']}: the host went down during the switch"
        yield Setback("revert", start["time"], text)


def _note(store: ServiceStore, what: str, text: str) -> None:
    """The caller holds the host's mutex."""
    services = _read(store)
    services.setdefault(store.service, {})[what] = {"time": store.host.clock.stamp(), "text": text}
    store.host.disk.write_json(paths.OUTCOMES, {"format": FORMAT, "services": services})


def _read(store: ServiceStore) -> dict[str, Any]:
    with contextlib.suppress(ValueError, LookupError, TypeError):  # missing or damaged
        return dict(store.host.disk.read_json(paths.OUTCOMES)["services"])
    return {}
