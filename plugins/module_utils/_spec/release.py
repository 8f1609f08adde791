"""A release: an engine, weights, a layout and options, named by a hash of their content."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from .._base import fs, values
from .group import Group
from .options import is_on
from .workload import Call, Workload

DEFAULT_SERVICE = "default"
ADAPTERS = "lora-modules"
SLEEP_OPTION, SLEEP_VARIABLE = "enable-sleep-mode", "VLLM_SERVER_DEV_MODE"


class Engine(TypedDict):
    """As the module vllm_engine returns it."""

    id: str
    path: str
    version: str | None
    source: str
    variant: str


@dataclass(frozen=True)
class Snapshot:
    repo: str  # a Hub id, or a folder as the profile names it
    commit: str  # for a folder, the digest of its content
    path: str
    # What the profile asked for when this commit was chosen. While that stays the same, the commit is kept.
    profile_revision: str = ""
    name: str = field(default="", metadata=values.OPTIONAL)  # by which clients ask for it, if it is an adapter

    @property
    def identity(self) -> str:
        """A commit has a folder of its own. The operator's folder can be overwritten."""
        return f"{self.path}@{self.commit}" if is_folder(self.repo) else self.path


@dataclass(frozen=True)
class Files:
    """Those that lay beside the profile."""

    folder: str  # on the host, named by their content
    digests: dict[str, str]  # by each one's path within it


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
    adapters: tuple[Snapshot, ...] = field(default=(), metadata=values.OPTIONAL)
    files: Files | None = field(default=None, metadata=values.OPTIONAL)
    service: str = DEFAULT_SERVICE
    workload: Workload = Workload.GENERATE
    share: float = field(default=0, metadata=values.OPTIONAL)  # of a card's memory, if the collection worked one out
    group: Group | None = field(default=None, metadata=values.OPTIONAL)
    # The digest of its engine, if the host has served this very release with another build in that folder.
    rebuilt: str = field(default="", metadata=values.OPTIONAL)
    request: Request | None = field(default=None, metadata=values.OPTIONAL)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Release:
        snapshots = values.many(values.one(Snapshot))
        parts = {"group": Group.from_json, "request": values.one(Request), "files": values.one(Files)}
        return values.from_json(cls, data, snapshots=snapshots, adapters=snapshots, workload=Workload, **parts)

    @property
    def id(self) -> str:
        """The same on every host that serves the same thing. Its address, ports and GPUs are not part of it."""
        fixed = [self.name, self.layout, self.serve, self.env]
        places = [self.engine["path"], self.user, self.home]
        weights = [snapshot.identity for snapshot in self.weights]
        rest = [part for part in (self.group.identity if self.group else None, self.rebuilt) if part]
        rest += [self.service] if self.service != DEFAULT_SERVICE else []
        rest += [self.files.folder] if self.files else []
        return fs.fingerprint([fixed, places, weights, *rest])[:8]

    @property
    def model(self) -> Snapshot:
        return self.snapshots[0]

    @property
    def weights(self) -> tuple[Snapshot, ...]:
        return (*self.snapshots, *self.adapters)

    @property
    def names(self) -> list[str]:
        """Those that clients can ask for."""
        return names_in(self.serve)

    @property
    def sign_of_life(self) -> Call:
        return self.workload.sign_of_life(self.service)

    @property
    def can_sleep(self) -> bool:
        return is_on(self.serve.get(SLEEP_OPTION)) and self.env.get(SLEEP_VARIABLE) == "1" and not self.group

    @property
    def is_worker(self) -> bool:
        return bool(self.group and self.group.rank)

    @property
    def as_asked(self) -> Release:
        """As a controller knows it, which cannot tell what the engine's folder holds."""
        return replace(self, rebuilt="")

    def is_alike(self, other: Release) -> bool:
        return self.as_asked.id == other.as_asked.id


def is_folder(repo: str) -> bool:
    return repo.startswith("/")


def names_in(serve: Mapping[str, Any]) -> list[str]:
    """The model's names, and those of its adapters."""
    return [*map(str, listed(serve, "served-model-name")), *adapter_names(serve)]


def adapter_names(serve: Mapping[str, Any]) -> list[str]:
    """vLLM takes each as NAME=PATH or as a mapping."""
    adapters = [json.loads(str(each)) if str(each).startswith('{"') else each for each in listed(serve, ADAPTERS)]
    return [each.get("name", "") if isinstance(each, Mapping) else str(each).partition("=")[0] for each in adapters]


def listed(serve: Mapping[str, Any], option: str) -> list[Any]:
    given = serve.get(option) or []
    return [given] if isinstance(given, (str, Mapping)) else list(given)
