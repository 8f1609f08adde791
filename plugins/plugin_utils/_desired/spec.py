"""What one service of a host is to serve."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._base import values
from ...module_utils._spec.lock import Lock
from ...module_utils._spec.release import Files, Request, Snapshot


@dataclass(frozen=True)
class EngineSpec:
    source: str
    variant: str
    index: str
    pins: list[str]
    driver: str
    platform: list[Any]  # hosts that agree in this can have the same packages
    leader: str = ""  # the host that resolves the packages for all of those
    lock: Lock | None = None  # the packages, if the profile or the rest of the fleet has settled them


@dataclass(frozen=True)
class SnapshotSpec:
    repo: str
    profile_revision: str
    revision: str
    commit: str = ""  # with the path, once the revision is resolved
    path: str = ""
    name: str = ""  # of an adapter

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.repo, self.commit, self.path, self.profile_revision, self.name)

    @property
    def title(self) -> str:
        return f"{self.repo} as {self.name}" if self.name else self.repo


@dataclass(frozen=True)
class ServiceSpec:
    """The profile and the variables, with what they leave unset taken from the host's record."""

    name: str
    layout: str
    engine: EngineSpec
    snapshots: tuple[SnapshotSpec, ...]  # the model, then any draft model
    cache_dir: str
    serve: dict[str, Any]
    env: dict[str, str]
    smoke: dict[str, Any] = field(default_factory=dict)
    bench: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, Any] = field(default_factory=dict)
    adapters: tuple[SnapshotSpec, ...] = ()
    files: Files | None = None
    files_from: str = ""  # their folder on the controller. Without one, the host has to have them.
    share: float = 0  # of each card's memory, if it has to share them and the options name none
    is_layout_open: bool = False  # the fit may choose another
    current_layout: str | None = None  # in which the host serves this model now
    expected_version: str | None = None  # of an engine that may not be installed yet
    request: Request | None = None
    taken_over: list[str] = field(default_factory=list)  # a sentence for each thing that an earlier run has decided

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> ServiceSpec:
        snapshots = values.many(values.one(SnapshotSpec))
        parts = {"engine": values.one(EngineSpec), "request": values.one(Request), "files": values.one(Files)}
        return values.from_json(cls, data, snapshots=snapshots, adapters=snapshots, **parts)

    @property
    def weights(self) -> tuple[SnapshotSpec, ...]:
        return (*self.snapshots, *self.adapters)

    def with_weights(self, change: Callable[[SnapshotSpec], SnapshotSpec]) -> ServiceSpec:
        return replace(self, snapshots=tuple(map(change, self.snapshots)), adapters=tuple(map(change, self.adapters)))
