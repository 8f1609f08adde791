"""A failed verify, a rollback and a self-revert stay in view until a later switch or verify has passed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from .._base.errors import Refusal
from .._host import paths
from .._service import gateway
from .._service.notebook import Notebook
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, id_of, label
from .._spec.observed import Setback, SetbackKind
from .._spec.record import Record
from .._switch import jobs

FORMAT = 1


def note_start(store: ServiceStore, candidate: Deployment, *, is_undo: bool) -> None:
    """A reboot forgets the switch, so only this shows afterwards that there was one."""
    _note(store, "start", label(candidate), is_undo=is_undo)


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
    """Hands the gateway the figures of its metrics. It forgets them at a reload."""
    known = store.load()
    figures = dict.fromkeys(get_args(SetbackKind), 0)
    for each in standing(store, known):
        figures[each.kind] = max(figures[each.kind], _seconds(each.time))
    figures["switch"] = _seconds(known.current.since) if known.current and known.current.since else 0
    figures["is_drained"] = int(store.host.is_drained)
    with contextlib.suppress(Refusal):  # a group's worker has no gateway
        # The gateway serves them once it has `revert`, so that comes last.
        gateway.set_variables(store.host, {name: figures[name] for name in sorted(figures, key="revert".__eq__)})


def _seconds(stamp: str) -> int:
    return int(datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp())


def _rollbacks(known: Record) -> Iterator[Setback]:
    undone = known.last_rollback
    # The other two restores undo nothing that was meant to stay.
    if undone and (undone.get("failure") or undone["reason"] not in (jobs.SWEEP_ENDED, jobs.UNFINISHED_COMMIT)):
        failure = f" THAT FAILED: {undone['failure']}" if undone.get("failure") else ""
        text = f"rolled back from {undone['candidate'] or 'a switch'} at {undone['time']}: {undone['reason']}{failure}"
        yield Setback("revert" if undone["reason"] == jobs.ABANDONED else "rollback", undone["time"], text)


def _noted(store: ServiceStore, known: Record, notes: dict[str, Any], committed: str) -> Iterator[Setback]:
    if failed := notes.get("failed verify"):
        yield Setback("verify", failed["time"], f"failed its verify at {failed['time']}: {failed['text']}")
    start, ended = notes.get("start"), max(committed, (known.last_rollback or {}).get("time", ""))
    if start and start.get("is_undo") and start["time"] <= committed and known.current and known.history:
        yield Setback(
            "rollback", committed, f"rolled back from {label(known.history[0])} at {committed}: it was asked to"
        )
    if start and start["time"] > ended and not jobs.is_under_way(store.host):
        text = f"rolled back from {start['text']} after {start['time']}: the host went down during the switch"
        yield Setback("revert", start["time"], text)


def _note(store: ServiceStore, what: str, text: str, **more: bool) -> None:
    """The caller holds the host's mutex."""
    services = _read(store)
    services.setdefault(store.service, {})[what] = {"time": store.host.clock.stamp(), "text": text, **more}
    _notebook(store).write(services)


def _read(store: ServiceStore) -> dict[str, Any]:
    return _notebook(store).read() or {}


def _notebook(store: ServiceStore) -> Notebook[dict[str, Any]]:
    return Notebook(store.host.disk, paths.OUTCOMES, FORMAT, "services", dict)
