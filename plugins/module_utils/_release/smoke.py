"""How a release is smoke-tested, and which earlier one its drift is measured against."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import record
from .record import Deployment, Record, Release


def arguments(release: Release, yardstick: Deployment | None, host: str = "this host") -> dict[str, Any]:
    """For vllm_smoke."""
    given = {**release["smoke"], "serve": release["serve"], "weights": release["snapshots"][0]["path"]}
    if yardstick and yardstick["reference"]:
        given["reference"] = {**yardstick["reference"], "source": f"{record.label(yardstick)} on {host}"}
    return {name: value for name, value in given.items() if value is not None and name != "new_reference"}


def arguments_in_fleet(
    release: Release, known: Record, peers: Mapping[str, Deployment | None] | None = None
) -> dict[str, Any]:
    """The host's own past comes before its peers, and this very release before another of the same weights."""

    def is_this(deployment: Deployment) -> bool:
        return record.is_alike(deployment["release"], release)

    afresh = release["smoke"].get("new_reference")
    own = [("this host", each) for each in record.served(known)]
    others = [(host, each) for host, each in (peers or {}).items() if each]
    for group in [[(host, each) for host, each in others if is_this(each)]] if afresh else [own, others]:
        for host, each in sorted(group, key=lambda pair: not is_this(pair[1])):
            if each["reference"] and _weights(each["release"]) == _weights(release):
                return arguments(release, each, host)
    return arguments(release, None)


def _weights(release: Release) -> tuple[str, str]:
    model = release["snapshots"][0]
    return model["repo"], model["commit"]
