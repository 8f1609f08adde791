"""The host's record of what it serves and has served. It is the truth: no controller keeps a copy."""

from __future__ import annotations

import time
from typing import Any, TypedDict

from .. import _files
from .._checks import Check
from .._engine.environment import Engine
from .._errors import Refusal
from .._host import paths
from . import group
from .group import Group
from .takeover import Predecessor

FORMAT = 1
HISTORY = 20


class Snapshot(TypedDict):
    repo: str
    commit: str
    path: str
    # What the profile asked for when this commit was chosen. While that stays the same, the commit is kept.
    profile_revision: str


class _InGroup(TypedDict, total=False):
    group: Group


class _AfterTakeover(TypedDict, total=False):
    took_over: list[Predecessor]


class Release(_InGroup):
    name: str
    layout: str
    engine: Engine
    snapshots: list[Snapshot]  # the model, then any draft model
    serve: dict[str, Any]
    argv: list[str]  # `serve`, as this engine's command line takes it
    env: dict[str, str]
    user: str
    home: str
    address: str
    smoke: dict[str, Any]
    bench: dict[str, Any]


class Replica(TypedDict):
    unit: str
    port: int
    gpus: list[int]
    uuids: list[str]
    text: str  # of the unit, so that a later version of the collection restores exactly what passed


class Deployment(_AfterTakeover):
    """A release as one host runs it."""

    id: str
    release: Release
    replicas: list[Replica]
    cures: dict[str, Any]
    cards: list[str]
    gates: dict[str, list[Check]]
    points: list[dict[str, Any]]
    reference: dict[str, Any] | None  # what the drift check measured when it passed its gates
    start_seconds: float | None
    since: str | None


class Record(TypedDict):
    format: int
    current: Deployment | None
    history: list[Deployment]  # newest first
    last_rollback: dict[str, Any] | None


def identify(release: Release) -> str:
    """The same on every host that serves the same thing. Its address, ports and GPUs are not part of it."""
    fixed = [release["name"], release["layout"], release["serve"], release["env"]]
    places = [release["engine"]["path"], release["user"], release["home"]]
    nodes = [group.identity(release["group"])] if "group" in release else []
    return _files.fingerprint([fixed, places, [snapshot["path"] for snapshot in release["snapshots"]], *nodes])[:8]


def label(deployment: Deployment | None) -> str:
    if not deployment:
        return "nothing"
    return f"{deployment['release']['name']} {deployment['release']['layout']} ({deployment['id']})"


def units(deployment: Deployment | None) -> list[str]:
    return [replica["unit"] for replica in deployment["replicas"]] if deployment else []


def urls(deployment: Deployment) -> list[str]:
    if group.is_worker(deployment):
        return []
    return [f"http://{deployment['release']['address']}:{replica['port']}" for replica in deployment["replicas"]]


def served(record: Record) -> list[Deployment]:
    """The current release and the earlier ones, newest first."""
    return [each for each in (record["current"], *record["history"]) if each]


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def load() -> Record:
    try:
        stored: Record | None = _files.read_json(paths.RECORD)
        version = FORMAT if stored is None else stored["format"]
    except (ValueError, KeyError, TypeError) as error:
        remedy = "Restore it from a backup, or move it away to treat the host as new."
        raise Refusal(f"{paths.RECORD} is damaged: {error!r}.", remedy) from error
    if version != FORMAT:
        raise Refusal(f"{paths.RECORD} has format {version}, and this collection reads {FORMAT}.", "Upgrade it.")
    return stored or Record(format=FORMAT, current=None, history=[], last_rollback=None)


def commit(deployment: Deployment | None) -> None:
    """This one atomic write is the moment at which a switch has happened."""
    record = load()
    earlier = [each for each in served(record) if units(each) != units(deployment)]
    _files.write_json(paths.RECORD, {**record, "current": deployment, "history": earlier[:HISTORY]})


def note_rollback(what: dict[str, Any]) -> None:
    _files.write_json(paths.RECORD, {**load(), "last_rollback": {**what, "time": now()}})
