"""Who did what to a host, when, why, and with what outcome. A run has one entry, which its later steps complete."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from .._base import values
from .._base.bounded import abridged
from .._host import paths
from .host import Host
from .notebook import Notebook

FORMAT = 1
KEPT = 500
LONGEST_TEXT = 500
SWITCHING = "switching"


@dataclass(frozen=True)
class Entry:
    run: str
    service: str
    time: str
    who: str = "the host"
    command: str = ""
    reason: str = ""
    change: str = ""  # from which release to which
    outcome: str = ""
    detail: str = ""


def note(host: Host, service: str, run: str, **told: str) -> None:
    """It never stands in the way of the work itself, which may be a rollback on a full disk."""
    told = {name: abridged(text, LONGEST_TEXT) for name, text in told.items() if text}
    with contextlib.suppress(OSError), host.disk.locked(paths.HISTORY_LOCK):
        entries = {(each.run, each.service): each for each in read(host)}
        entries[run, service] = replace(entries.get((run, service), Entry(run, service, host.clock.stamp())), **told)
        _notebook(host).write(values.to_json([*entries.values()][-KEPT:]))


def read(host: Host) -> list[Entry]:
    """Oldest first."""
    return _notebook(host).read() or []


def _notebook(host: Host) -> Notebook[list[Entry]]:
    return Notebook(
        host.disk, paths.HISTORY, FORMAT, "entries", lambda all_: [values.from_json(Entry, it) for it in all_]
    )
