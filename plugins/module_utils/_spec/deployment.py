"""A release as one host runs it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._base import values
from .._base.checks import Check
from .group import Group
from .release import Release

PORTS = 100  # how far from the first port a replica's may lie


@dataclass(frozen=True)
class Replica:
    unit: str
    port: int
    gpus: list[int]
    text: str  # of the unit, so that a later version of the collection restores exactly what passed
    uuids: list[str] = field(default_factory=list, metadata=values.OPTIONAL)


@dataclass(frozen=True)
class Predecessor:
    """Someone's own unit, from which a deployment takes over."""

    unit: str
    was_running: bool
    ports: list[int]


@dataclass(frozen=True)
class Rollout:
    """The change of the fleet that brought a deployment. A run that goes on with a stopped one keeps its id."""

    id: str
    began: str
    is_undo: bool = False


@dataclass(frozen=True)
class Deployment:
    id: str
    release: Release
    replicas: tuple[Replica, ...]
    auto_fixes: dict[str, Any] = field(default_factory=dict, metadata={"key": "cures"})  # options that its start needed
    cards: list[str] = field(default_factory=list)
    gates: dict[str, list[Check]] = field(default_factory=dict)
    points: list[dict[str, Any]] = field(default_factory=list)
    reference: dict[str, Any] | None = None  # what the drift check measured when it passed its gates
    start_seconds: float | None = None
    since: str | None = None
    build: str = field(default="", metadata=values.OPTIONAL)  # the digest of the engine that went through the gates
    took_over: tuple[Predecessor, ...] = field(default=(), metadata=values.OPTIONAL)
    first_port: int = field(default=0, metadata=values.OPTIONAL)  # as it was asked for
    rollout: Rollout | None = field(default=None, metadata=values.OPTIONAL)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Deployment:
        return values.from_json(
            cls,
            data,
            release=Release.from_json,
            replicas=values.many(values.one(Replica)),
            took_over=values.many(values.one(Predecessor)),
            rollout=values.one(Rollout),
        )

    @property
    def group(self) -> Group | None:
        return self.release.group

    @property
    def gpus(self) -> set[int]:
        return {index for replica in self.replicas for index in replica.gpus}

    @property
    def urls(self) -> list[str]:
        """A group's worker has none."""
        replicas = () if self.release.is_worker else self.replicas
        return [f"http://{self.release.address}:{replica.port}" for replica in replicas]

    def misplaced(self, address: str, first_port: int, allowed_gpus: Sequence[int]) -> list[str]:
        """How its place on the host differs from the one that is asked for."""
        found = []
        if allowed_gpus and not self.gpus <= set(allowed_gpus):
            found.append(f"it runs on the GPUs {sorted(self.gpus)}, and may use only {list(allowed_gpus)}")
        if address != self.release.address:
            found.append(f"it listens on {self.release.address}, and is to listen on {address}")
        is_in_range = all(first_port <= replica.port < first_port + PORTS for replica in self.replicas)
        if self.first_port not in (0, first_port) or not is_in_range:
            found.append(f"it has the port {self.replicas[0].port}, and is to have one from {first_port} on")
        return found


# These also take None, which stands for a service that serves nothing.


def label(deployment: Deployment | None) -> str:
    return f"{deployment.release.name} {deployment.release.layout} ({deployment.id})" if deployment else "nothing"


def units(deployment: Deployment | None) -> list[str]:
    return [replica.unit for replica in deployment.replicas] if deployment else []


def id_of(deployment: Deployment | None) -> str:
    return deployment.id if deployment else ""


def group_of(deployment: Deployment | None) -> Group | None:
    return deployment.group if deployment else None


def is_worker(deployment: Deployment | None) -> bool:
    return bool(deployment and deployment.release.is_worker)


def details(deployment: Deployment | None) -> dict[str, str]:
    """What an operator wants to know of it at a glance."""
    if not deployment:
        return {}
    engine, model = deployment.release.engine, deployment.release.model
    # A wheel's version names the commit that it was built from.
    commit = re.match(r"()[0-9a-f]{40}$", engine["source"]) or re.search(r"(\+g)[0-9a-f]{7,}", engine["version"] or "")
    return {
        "engine_version": engine["version"] or "",
        "engine_commit": commit[0].removeprefix(commit[1]) if commit else "",
        "model": model.repo,
        "model_commit": model.commit,
        "cards": f"{len(deployment.gpus)}x {' and '.join(deployment.cards)}" if deployment.gpus else "",
        "since": deployment.since or "",
    }
