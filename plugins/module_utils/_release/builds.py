"""Ties a deployment to the build of its engine that passed the gates."""

from __future__ import annotations

from pathlib import Path

from .._engine import guard
from .._engine.build import Build
from .._errors import Refusal
from . import record
from .record import Deployment, Record, Release

# The digest of a build that was replaced before one was taken. No build has it.
LOST = "lost"


def of(release: Release, *, remember: bool = False) -> Build:
    return Build(Path(release["engine"]["path"]), remember=remember)


def has_passed(build: Build, deployment: Deployment) -> bool:
    if "build" in deployment:
        return build.digest == deployment["build"]
    is_same_version = build.version == deployment["release"]["engine"]["version"]
    return is_same_version and build.is_untouched_since(deployment["since"] or record.now())


def change(deployment: Deployment) -> str:
    """How its engine differs from the one that passed, or nothing."""
    build = of(deployment["release"])
    return "" if has_passed(build, deployment) else build.difference(deployment["release"]["engine"]["version"])


def require_unchanged(deployment: Deployment) -> None:
    if found := change(deployment):
        raise Refusal(f"{record.label(deployment)} cannot start, because {found}.", guard.REMEDY)


def with_digest(deployment: Deployment) -> Deployment:
    """For a deployment from a record that holds no digests."""
    build = of(deployment["release"], remember=True)
    return {**deployment, "build": build.digest if has_passed(build, deployment) else LOST}


def as_built(release: Release, build: Build, known: Record) -> Release:
    """Another build in the same folder makes another release, which gets an id, units and ports of its own."""
    plain = record.as_asked(release)
    kin = [each for each in record.served(known) if record.is_alike(each["release"], plain)]
    if not (kin and build.exists):
        return plain
    same = next((each for each in kin if has_passed(build, each)), None)
    rebuilt = same["release"].get("rebuilt") if same else build.digest
    return {**plain, "rebuilt": rebuilt} if rebuilt else plain
