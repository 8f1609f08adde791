"""The host's record of its services. No controller keeps a copy, but the host does."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from .._base import bounded, fs, values
from .._base.errors import Refusal
from .._host import paths
from .._host.systemd import boot_link
from .._spec.deployment import Deployment, units
from .._spec.record import EMPTY, Record
from .._spec.release import DEFAULT_SERVICE
from . import unit
from .host import Host

FORMAT = 2


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 was the record of the one service that a host had."""
    if stored["format"] != 1:
        return stored
    return {"format": 2, "services": {DEFAULT_SERVICE: {key: it for key, it in stored.items() if key != "format"}}}


@dataclass(frozen=True)
class ServiceStore:
    host: Host

    @property
    def service(self) -> str:
        return self.host.service

    def all(self) -> list[ServiceStore]:
        """That of `default`, of this service, and of each one that the record, its copy or a unit knows."""
        names = {self.service, *self._read(paths.RECORD), *unit.services(self.host)}
        with contextlib.suppress(Refusal):
            names.update(self._read(paths.RECORD_COPY))
        return [ServiceStore(self.host.of(name)) for name in (DEFAULT_SERVICE, *sorted(names - {DEFAULT_SERVICE}))]

    def neighbours(self) -> list[Deployment]:
        """What the other services serve."""
        return [found for each in self.all() if each.service != self.service and (found := each.current())]

    def stored(self) -> Record | None:
        """What record.json says, right or wrong."""
        return self._read(paths.RECORD).get(self.service)

    def load(self) -> Record:
        """The record, or its copy if the units on disk show that the record is missing, out of date or edited."""
        known, copy = self.stored(), self._copy()
        return copy if copy and self._is_borne_out(copy, known) else known or EMPTY

    def current(self) -> Deployment | None:
        return self.load().current

    def is_confirmed(self, known: Record) -> bool:
        """Whether the copy names the same release as current."""
        copy = self._copy()
        return copy is not None and _essence(copy.current) == _essence(known.current)

    def needs_migration(self) -> bool:
        for path in (paths.RECORD, paths.RECORD_COPY):
            with contextlib.suppress(ValueError, KeyError, TypeError):  # missing or damaged
                if self.host.disk.read_json(path)["format"] < FORMAT:
                    return True
        return False

    def commit(self, deployment: Deployment | None) -> None:
        self.save(self.load().with_current(deployment))

    def save(self, known: Record) -> None:
        """The second write is the moment at which a switch has happened: until then no boot link bears the copy out."""
        # Where a neighbour's entry is lost or stale, its copy is the only one left, and must not be overwritten.
        others = {each.service: each.load() for each in self.all() if each.service != self.service}
        records = {**{name: each for name, each in others.items() if each != EMPTY}, self.service: known}
        mode = 0o600 if any(each.secrets for each in records.values()) else 0o644
        for path in (paths.RECORD_COPY, paths.RECORD):
            self.host.disk.write_json(path, {"format": FORMAT, "services": values.to_json(records)}, mode)

    def correct(self, known: Record) -> None:
        """Puts a wrong record right, and keeps what it said."""
        if wrong := self.host.disk.read_bytes(paths.RECORD):
            self.host.disk.write(paths.RECORD.with_suffix(".replaced"), wrong, 0o600)
        self.save(known)

    def note_rollback(self, what: dict[str, Any]) -> None:
        self.save(replace(self.load(), last_rollback={**what, "time": self.host.clock.stamp()}))

    def _read(self, path: Path) -> Mapping[str, Record]:
        try:
            return {} if (data := self.host.disk.read_bytes(path)) is None else _parsed(path, data)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            remedy = (
                "Move it away and run this again, which restores it if the host has a copy. What serves is left alone."
            )
            raise Refusal(f"{path} is damaged: {error!r}.", remedy) from error

    def _copy(self) -> Record | None:
        with contextlib.suppress(Refusal):
            return self._read(paths.RECORD_COPY).get(self.service)
        return None

    def _is_borne_out(self, copy: Record, known: Record | None) -> bool:
        theirs, ours = copy.current, known.current if known else None
        if _essence(theirs) == _essence(ours):
            return False
        if not theirs:  # the release was removed
            return not any(self.host.disk.exists(paths.UNITS / name) for name in units(ours))
        if ours and self._is_installed(ours) and str(ours.since) > str(theirs.since):
            return False
        return self._is_installed(theirs) or (self._is_enabled(theirs) and not (ours and self._is_enabled(ours)))

    def _is_enabled(self, deployment: Deployment) -> bool:
        """Only a commit makes a unit start at boot. A worker's never does."""
        signs = (paths.UNITS / name if deployment.release.is_worker else boot_link(name) for name in units(deployment))
        return all(map(self.host.disk.exists, signs))

    def _is_installed(self, deployment: Deployment) -> bool:
        return all(unit.is_intact(self.host, each) for each in deployment.replicas) and self._is_enabled(deployment)


@lru_cache(maxsize=8)  # a group's node reads its record several times a second
def _parsed(path: Path, data: bytes) -> Mapping[str, Record]:
    if (stored := migrated(bounded.parse_json("It", data, fs.STORED_LIMITS, "")))["format"] != FORMAT:
        raise Refusal(f"{path} has format {stored['format']}, and this collection reads {FORMAT}.", "Upgrade it.")
    records = {name: Record.from_json(each) for name, each in stored["services"].items()}
    for each in records.values():
        list(map(_essence, each.served))  # raises for an edit that has taken a part away
    return records


def _essence(deployment: Deployment | None) -> Any:
    """What decides which program answers where, and since when."""
    if not deployment:
        return None
    named = deployment.id, deployment.release.id, deployment.release.address
    return named, deployment.replicas, deployment.build, deployment.since
