"""What one service of a host serves and has served."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._base import secrets, values
from .deployment import Deployment, id_of

HISTORY = 20


@dataclass(frozen=True)
class Applied:
    """What the last complete pivot was given, and what it left. While both hold, the next one has nothing to do."""

    release: str
    fingerprint: dict[str, str]  # of each part of the resolved input
    digests: dict[str, str]  # of each thing on the host that a pivot keeps in line


@dataclass(frozen=True)
class Record:
    current: Deployment | None
    history: tuple[Deployment, ...]  # newest first
    last_rollback: dict[str, Any] | None
    applied: Applied | None = field(default=None, metadata=values.OPTIONAL)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Record:
        history = values.many(Deployment.from_json)
        return values.from_json(cls, data, current=Deployment.from_json, history=history, applied=values.one(Applied))

    @property
    def served(self) -> list[Deployment]:
        """The current release and the earlier ones, newest first."""
        return [each for each in (self.current, *self.history) if each]

    @property
    def secrets(self) -> set[str]:
        """Those that an earlier version let a profile hold."""
        settings = ({"serve": each.release.serve, "env": each.release.env} for each in self.served)
        return {secret for each in settings for _name, secret in secrets.in_release(each)}

    def with_current(self, deployment: Deployment | None) -> Record:
        earlier = [each for each in self.served if each.id != id_of(deployment)]
        return replace(self, current=deployment, history=kept(deployment, earlier, HISTORY), applied=None)


EMPTY = Record(current=None, history=(), last_rollback=None)


def kept(current: Deployment | None, history: Sequence[Deployment], count: int) -> tuple[Deployment, ...]:
    """The latest `count`, the last different model, and since then the last with another of each of its parts."""
    if not history:
        return ()
    now, earlier = _traits(current or history[0]), [_traits(each) for each in history]
    # 0 is the latest, which stays anyway.
    landmarks = {next((age for age, then in enumerate(earlier) if then[name] != now[name]), 0) for name in now}
    return tuple(each for age, each in enumerate(history) if age < count or age in landmarks)


def _traits(deployment: Deployment) -> dict[str, Any]:
    """Each holds the repository, so that no search goes back beyond the last different model."""
    release = deployment.release
    repo, (weights, *drafts) = release.model.repo, [each.identity for each in release.snapshots]
    return {
        "model": repo,
        "profile": (repo, release.name),
        "commit": (repo, weights),
        "engine": (repo, weights, release.engine["path"]),
        "draft": (repo, weights, drafts),
    }
