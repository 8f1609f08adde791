"""Ties a deployment to the build of its engine that passed the gates."""

from __future__ import annotations

from dataclasses import replace

from .._base.errors import Refusal
from .._engine import guard
from .._engine.build import Build
from .._spec.deployment import Deployment, label
from .._spec.record import Record
from .._spec.release import Release
from .host import Host

# The digest of a build that was replaced before one was taken. No build has it.
LOST = "lost"


def has_passed(build: Build, deployment: Deployment) -> bool:
    if deployment.build:
        return build.digest == deployment.build
    is_same_version = build.version == deployment.release.engine["version"]
    return is_same_version and (not deployment.since or build.is_untouched_since(deployment.since))


def change(build: Build, deployment: Deployment) -> str:
    """How this build differs from the one with which the deployment passed, or nothing."""
    return "" if has_passed(build, deployment) else build.difference(deployment.release.engine["version"])


def require_unchanged(host: Host, deployment: Deployment) -> None:
    release = deployment.release
    if found := change(host.supplies.build(release), deployment) or "; ".join(host.supplies.overwritten(release)):
        raise Refusal(f"{label(deployment)} cannot start, because {found}.", guard.REMEDY)


def with_digest(host: Host, deployment: Deployment) -> Deployment:
    """For a deployment from a record that holds no digests."""
    build = host.supplies.build(deployment.release, remember=True)
    return replace(deployment, build=build.digest if has_passed(build, deployment) else LOST)


def as_built(release: Release, build: Build, known: Record) -> Release:
    """Another build in the same folder makes another release, which gets an id, units and ports of its own."""
    kin = [each for each in known.served if each.release.is_alike(release)]
    if not (kin and build.exists):
        return release.as_asked
    same = next((each for each in kin if has_passed(build, each)), None)
    return replace(release, rebuilt=same.release.rebuilt if same else build.digest)
