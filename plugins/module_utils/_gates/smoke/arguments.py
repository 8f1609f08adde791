"""How a release is smoke-tested, and which earlier one its drift is measured against."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._spec.deployment import Deployment, label
from ..._spec.record import Record
from ..._spec.release import Release
from .reference import is_outdated


def against(release: Release, yardstick: Deployment | None, host: str = "this host") -> dict[str, Any]:
    """For vllm_smoke."""
    given = {
        **release.smoke,
        "serve": release.serve,
        "weights": release.model.path,
        "model": release.service,
        "workload": release.workload.value,
    }
    if yardstick and yardstick.reference:
        whose = {"source": f"{label(yardstick)} on {host}", "is_own": yardstick.release.id == release.id}
        given["reference"] = {**yardstick.reference, **whose}
    return {name: value for name, value in given.items() if value is not None and name != "new_reference"}


def in_fleet(release: Release, known: Record, peers: Mapping[str, Deployment | None] | None = None) -> dict[str, Any]:
    """The host's own past comes before its peers, and this very release before another of the same weights."""

    def is_this(deployment: Deployment) -> bool:
        return deployment.release.is_alike(release)

    afresh = release.smoke.get("new_reference")
    own = [("this host", each) for each in known.served]
    others = [(host, each) for host, each in (peers or {}).items() if each]
    for group in [[(host, each) for host, each in others if is_this(each)]] if afresh else [own, others]:
        for host, each in sorted(group, key=lambda pair: not is_this(pair[1])):
            if each.reference and not is_outdated(each.reference) and _weights(each.release) == _weights(release):
                return against(release, each, host)
    return against(release, None)


def _weights(release: Release) -> tuple[str, str]:
    return release.model.repo, release.model.commit
