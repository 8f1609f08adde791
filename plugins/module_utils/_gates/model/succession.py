"""The checks of the model gate that compare a release with the one whose clients it takes over."""

from __future__ import annotations

from ..._base.checks import Check, check
from ..._spec.release import Release
from ..._spec.workload import Workload


def checks(old: Release, new: Release) -> list[Check]:
    return [*_same_work(old, new), *_way_back(old, new)]


def _way_back(old: Release, new: Release) -> list[Check]:
    before = {each.path: each.commit for each in old.weights}
    if overwritten := [each.path for each in new.weights if before.get(each.path, each.commit) != each.commit]:
        detail = f"{overwritten[0]} was overwritten, so the release that serves cannot start again if this one fails."
        return [check("way_back", "warn", detail, "Give each version a folder of its own.")]
    return []


def _same_work(old: Release, new: Release) -> list[Check]:
    if old.model.repo == new.model.repo and old.workload not in (new.workload, Workload.COMPLETE):
        has_lost_chat = new.workload == Workload.COMPLETE
        now = "has no chat template" if has_lost_chat else f"would {new.workload.value} instead"
        detail = f"The service's clients have {old.model.repo} {old.workload.value}, and in the new release it {now}."
        remedy = "Set chat-template" if has_lost_chat else "Set runner or convert"
        return [check("same_work", "fail", detail, f"{remedy} under serve, or waive same_work if this is meant.")]
    if old.workload == Workload.EMBED and (old.model.repo, old.model.commit) != (new.model.repo, new.model.commit):
        detail = f"The vectors of {new.model.repo} at {new.model.commit[:12]} do not go with the stored ones."
        return [check("vectors", "warn", detail, "Rebuild every index that holds vectors from this service.")]
    return []
