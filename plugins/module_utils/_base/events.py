"""What long work on a host tells the controller while it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from . import values

# The argument in which an action plugin hands a module its cursor. It is no option, and users never give it.
CURSOR = "_modelops_cursor"


class Phase(Enum):
    INSTALL = "install"
    DOWNLOAD = "download"
    PREPARE = "prepare"
    STOP = "stop"
    START = "start"
    SMOKE = "smoke"
    BENCH = "bench"
    SMOKE_AGAIN = "smoke again"
    COMMIT = "commit"
    EVALUATE = "evaluate"
    SERVE = "serve"
    RESTORE = "restore"


GATES = (Phase.SMOKE, Phase.BENCH, Phase.SMOKE_AGAIN)  # each value is the gate's name


@dataclass(frozen=True)
class Event:
    phase: Phase
    text: str
    seconds: float  # since the work began
    service: str = ""  # empty for work that belongs to the host

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Event:
        return values.from_json(cls, data, phase=Phase)


Emit = Callable[[Phase, str], None]


@dataclass(frozen=True)
class Cursor:
    """How far the controller has followed one piece of work. It repeats its call with the last cursor."""

    ticket: str
    seen: int | None = None  # how many events it has had. None until the host has answered once.
    after: float | None = None  # when the host was first asked, on its own clock


def running(cursor: Cursor, events: Iterable[Event] = ()) -> dict[str, Any]:
    """A module's answer while its work goes on."""
    return {"cursor": values.to_json(cursor), "events": values.to_json(list(events))}
