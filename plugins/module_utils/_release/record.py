"""The host's record of what it serves and has served. No controller keeps a copy, but the host does."""

from __future__ import annotations

import contextlib
import time
from operator import itemgetter
from pathlib import Path
from typing import Any, TypedDict

from .. import _files
from .._checks import Check
from .._engine.environment import Engine
from .._errors import Refusal
from .._host import paths, systemd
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


class _SomeReleases(TypedDict, total=False):
    group: Group
    rebuilt: str  # the digest of its engine, if the host has served this very release with another build in that folder


class _SomeDeployments(TypedDict, total=False):
    took_over: list[Predecessor]
    build: str  # the digest of the engine that went through the gates


class Release(_SomeReleases):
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


class Deployment(_SomeDeployments):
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
    build = [release["rebuilt"]] if "rebuilt" in release else []
    weights = [snapshot["path"] for snapshot in release["snapshots"]]
    return _files.fingerprint([fixed, places, weights, *nodes, *build])[:8]


def as_asked(release: Release) -> Release:
    """As a controller knows it, which cannot tell what the engine's folder holds."""
    plain = release.copy()
    plain.pop("rebuilt", None)
    return plain


def is_alike(one: Release, other: Release) -> bool:
    return identify(as_asked(one)) == identify(as_asked(other))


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


def empty() -> Record:
    return Record(format=FORMAT, current=None, history=[], last_rollback=None)


def stored() -> Record | None:
    """What record.json says, right or wrong."""
    return _read(paths.RECORD)


def load() -> Record:
    """The record, or its copy if the units on disk show that the record is missing, out of date or edited."""
    known, copy = stored(), _copy()
    return copy if copy and _is_borne_out(copy, known) else known or empty()


def is_confirmed(known: Record) -> bool:
    """Whether the copy names the same release as current."""
    copy = _copy()
    return copy is not None and _essence(copy["current"]) == _essence(known["current"])


def with_current(known: Record, deployment: Deployment | None) -> Record:
    earlier = [each for each in served(known) if units(each) != units(deployment)]
    return {**known, "current": deployment, "history": earlier[:HISTORY]}


def commit(deployment: Deployment | None) -> None:
    save(with_current(load(), deployment))


def save(known: Record) -> None:
    """The second write is the moment at which a switch has happened: until then no boot link bears the copy out."""
    _files.write_json(paths.RECORD_COPY, known)
    _files.write_json(paths.RECORD, known)


def replace(known: Record) -> None:
    """Puts a wrong record right, and keeps what it said."""
    if paths.RECORD.exists():
        _files.write(paths.RECORD.with_suffix(".replaced"), paths.RECORD.read_bytes())
    save(known)


def note_rollback(what: dict[str, Any]) -> None:
    save({**load(), "last_rollback": {**what, "time": now()}})


def _read(path: Path) -> Record | None:
    try:
        known: Record | None = _files.read_json(path)
        if known is not None and known["format"] != FORMAT:
            raise Refusal(f"{path} has format {known['format']}, and this collection reads {FORMAT}.", "Upgrade it.")
        if known is not None:
            _require_whole(known)
    except (ValueError, KeyError, TypeError) as error:
        remedy = "Move it away and run this again, which restores it if the host has a copy. What serves is left alone."
        raise Refusal(f"{path} is damaged: {error!r}.", remedy) from error
    return known


def _require_whole(known: Record) -> None:
    """Raises KeyError or TypeError for an edit that has taken a part away."""
    itemgetter("last_rollback")(known)
    for each in served(known):
        _essence(each)
        list(map(itemgetter("unit", "port", "text"), each["replicas"]))


def _copy() -> Record | None:
    with contextlib.suppress(Refusal):
        return _read(paths.RECORD_COPY)
    return None


def _is_borne_out(copy: Record, known: Record | None) -> bool:
    theirs, ours = copy["current"], known["current"] if known else None
    if _essence(theirs) == _essence(ours):
        return False
    if not theirs:  # the release was removed
        return not any((paths.UNITS / name).exists() for name in units(ours))
    if ours and _is_installed(ours) and str(ours["since"]) > str(theirs["since"]):
        return False
    return _is_installed(theirs) or (_is_enabled(theirs) and not (ours and _is_enabled(ours)))


def _essence(deployment: Deployment | None) -> Any:
    """What decides which program answers where, and since when."""
    if not deployment:
        return None
    release = deployment["release"]
    named = deployment["id"], identify(release), release["address"]
    return named, deployment["replicas"], deployment.get("build"), deployment["since"]


def _is_enabled(deployment: Deployment) -> bool:
    """Only a commit makes a unit start at boot. A worker's never does."""
    return all(
        (paths.UNITS / name if group.is_worker(deployment) else systemd.boot_link(name)).exists()
        for name in units(deployment)
    )


def _is_installed(deployment: Deployment) -> bool:
    texts = (_files.read_text(paths.UNITS / each["unit"]) == each["text"] for each in deployment["replicas"])
    return all(texts) and _is_enabled(deployment)
