"""A release: an engine, weights, a layout and options, named by a hash of their content."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from .._base import fs, values
from .group import Group


class Engine(TypedDict):
    """As the module vllm_engine returns it."""

    id: str
    path: str
    version: str | None
    source: str
    variant: str


@dataclass(frozen=True)
class Snapshot:
    repo: str
    commit: str
    path: str
    # What the profile asked for when this commit was chosen. While that stays the same, the commit is kept.
    profile_revision: str = ""


@dataclass(frozen=True)
class Request:
    """What the operator asked for, so that a later run can leave it unsaid."""

    profile: dict[str, Any]  # as a file would hold it
    layout: str = ""
    speculative: bool | None = None
    variables: dict[str, Any] = field(default_factory=dict)  # the `serve`, `env` and `pins` that lay over the profile
    extra_serve: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Release:
    name: str
    layout: str
    engine: Engine
    snapshots: tuple[Snapshot, ...]  # the model, then any draft model
    serve: dict[str, Any]
    env: dict[str, str]
    user: str
    home: str
    address: str
    argv: list[str] = field(default_factory=list)  # `serve`, as this engine's command line takes it
    smoke: dict[str, Any] = field(default_factory=dict)
    bench: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, Any] = field(default_factory=dict, metadata=values.OPTIONAL)
    group: Group | None = field(default=None, metadata=values.OPTIONAL)
    # The digest of its engine, if the host has served this very release with another build in that folder.
    rebuilt: str = field(default="", metadata=values.OPTIONAL)
    request: Request | None = field(default=None, metadata=values.OPTIONAL)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Release:
        snapshots = values.many(values.one(Snapshot))
        return values.from_json(cls, data, snapshots=snapshots, group=Group.from_json, request=values.one(Request))

    @property
    def id(self) -> str:
        """The same on every host that serves the same thing. Its address, ports and GPUs are not part of it."""
        fixed = [self.name, self.layout, self.serve, self.env]
        places = [self.engine["path"], self.user, self.home]
        weights = [snapshot.path for snapshot in self.snapshots]
        rest = [part for part in (self.group.identity if self.group else None, self.rebuilt) if part]
        return fs.fingerprint([fixed, places, weights, *rest])[:8]

    @property
    def model(self) -> Snapshot:
        return self.snapshots[0]

    @property
    def is_worker(self) -> bool:
        return bool(self.group and self.group.rank)

    @property
    def as_asked(self) -> Release:
        """As a controller knows it, which cannot tell what the engine's folder holds."""
        return replace(self, rebuilt="")

    def is_alike(self, other: Release) -> bool:
        return self.as_asked.id == other.as_asked.id
