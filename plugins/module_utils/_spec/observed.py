"""What a host was found to do, as the module vllm_host_info returns it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

from .._base import values
from .lock import Lock
from .record import EMPTY, Record
from .release import DEFAULT_SERVICE

SetbackKind = Literal["verify", "rollback", "revert"]


class Health(Enum):
    ANSWERS = "answers"
    BUSY = "is busy"
    LOADING = "is still loading"
    HUNG = "hangs"
    DOWN = "is not running"

    @property
    def serves(self) -> bool:
        return self in (Health.ANSWERS, Health.BUSY)


@dataclass(frozen=True)
class Setback:
    """Something that went wrong, after which nothing has passed."""

    kind: SetbackKind
    time: str
    text: str


@dataclass(frozen=True)
class Service:
    record: Record = EMPTY  # as the evidence bears it out
    serving: str = "nothing"
    urls: list[str] = field(default_factory=list)
    units: dict[str, Health] = field(default_factory=dict)
    routes: list[str] = field(default_factory=list)  # where the gateway sends its clients
    drift: list[str] = field(default_factory=list)  # how the host differs from the record
    overrides: list[str] = field(default_factory=list)  # drop-ins of its units, which no pivot undoes
    dispute: str = ""  # set if nothing shows that what answers clients has passed
    lock: Lock | None = None  # of the current release's engine, if the collection installed that
    pins: list[str] = field(default_factory=list)  # likewise
    setbacks: tuple[Setback, ...] = ()
    drained: str = ""  # since when, by whom and why
    asleep: str = ""  # the earlier release that is on standby
    sleeping_units: list[str] = field(default_factory=list)
    is_exposed: bool = False
    has_old_units: bool = False  # today's template would give another text
    gone: dict[str, str] = field(default_factory=dict)  # by id, why an earlier release cannot be rolled back to

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Service:
        return values.from_json(
            cls,
            data,
            record=Record.from_json,
            units=lambda found: {name: Health(it) for name, it in found.items()},
            setbacks=values.many(values.one(Setback)),
        )

    @property
    def silent(self) -> list[str]:
        """A sentence for each replica that does not answer."""
        return [f"{name} {health.value}" for name, health in self.units.items() if not health.serves]


@dataclass(frozen=True)
class Observed:
    services: dict[str, Service] = field(default_factory=lambda: {DEFAULT_SERVICE: Service()})
    gpus: list[dict[str, Any]] = field(default_factory=list)
    host: dict[str, Any] = field(default_factory=dict)  # what the gpus gate needs besides the cards
    digests: dict[str, str] = field(default_factory=dict)
    gateway: dict[str, Any] = field(default_factory=dict)
    system: dict[str, Any] = field(default_factory=dict)
    machine: str = ""
    interfaces: dict[str, list[str]] = field(default_factory=dict)
    missing_packages: list[str] = field(default_factory=list)
    python: str = ""
    locked_by: str | None = None
    switching: bool = False
    needs_migration: bool = False

    def service(self, name: str) -> Service:
        return self.services.get(name, Service())

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Observed:
        return values.from_json(cls, data, services=lambda found: {k: Service.from_json(v) for k, v in found.items()})
