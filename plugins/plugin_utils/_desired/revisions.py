"""Which commit of a repository, or which digest of an image's tag, a host gets when the operator names none."""

from __future__ import annotations

from ...module_utils._base.errors import Refusal
from ...module_utils._engine import source
from ...module_utils._spec.record import Record
from ...module_utils._spec.release import Release, is_folder
from ...module_utils._weights.hub.repository import is_commit
from . import kin
from .spec import SnapshotSpec

AS_IT_IS = "main"  # the revision of a folder that may hold anything


def snapshot(repo: str, profile_revision: str, asked: str, known: Record, examples: list[kin.Example]) -> SnapshotSpec:
    """Unless a revision is asked for or the profile's has changed, the host's last commit, or else the fleet's."""
    if is_folder(repo):
        if not (is_commit(revision := asked or profile_revision) or revision == AS_IT_IS):
            raise Refusal(f"{repo} is a folder, and has no revision '{revision}'.", "Leave the revision out.")
        return SnapshotSpec(repo, profile_revision, revision)

    def commit_in(release: Release) -> str:
        own = (each for each in release.weights if (each.repo, each.profile_revision) == (repo, profile_revision))
        return next((each.commit for each in own), "")

    last = next((each.release for each in known.served if repo in (it.repo for it in each.release.weights)), None)
    whose = kin.usual([each for each in examples if commit_in(each.release)], "", commit_in)
    source_of_commit = last or (whose.release if whose else None)
    commit = commit_in(source_of_commit) if source_of_commit else ""
    return SnapshotSpec(repo, profile_revision, revision=asked or commit or profile_revision)


def engine(named: str, known: Record, examples: list[kin.Example]) -> str:
    """A profile's `nightly` or tag is taken once, or the same run would move the host every day.

    Empty if the host is to keep the engine that it has.
    """

    def took_it(release: Release) -> bool:
        return bool(release.request and release.request.profile.get("engine") == named)

    if not source.can_move(named):
        return named
    if known.served and took_it(known.served[0].release):
        return ""
    others = [each.release for each in known.served]
    others += [each.release for each in sorted(examples, key=lambda each: each.since, reverse=True)]
    images = (it.engine["source"] for it in others if took_it(it) and source.is_image(it.engine["source"]))
    return next(images, named) if source.is_image(named) else named
