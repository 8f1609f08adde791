"""Which hosts are of one kind, and what a host that joins them takes from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

from ...module_utils._engine import cuda
from ...module_utils._spec.observed import Observed, Service
from ...module_utils._spec.release import Release


@dataclass(frozen=True)
class Example:
    """A host that serves, as one to follow."""

    host: str
    service: Service
    release: Release
    since: str
    closeness: int  # 2 for a host of the same kind, 1 for one that can have the same packages, and otherwise 0


def platform(host: Observed) -> Hashable:
    """Hosts that agree in this can have the same packages."""
    driver = host.gpus[0].get("driver", "") if host.gpus else cuda.NO_DRIVER
    return host.system.get("id"), host.system.get("version"), host.machine, *cuda.variants("", driver)


def kind(host: Observed) -> Hashable:
    return platform(host), *sorted(gpu["name"] for gpu in host.gpus)


def examples(host: Observed, others: Mapping[str, Observed], of: str) -> list[Example]:
    """`of` names the service."""
    found = []
    for name, other in others.items():
        service = other.service(of)
        if current := service.record.current:
            closeness = (platform(other) == platform(host)) + (kind(other) == kind(host))
            found.append(Example(name, service, current.release, current.since or "", closeness))
    return found


def usual(candidates: list[Example], name: str, trait: Callable[[Release], Hashable]) -> Example | None:
    """Among the closest, and then those that serve the model `name`, one with the commonest trait.

    In a tie the older release wins, since the newer one may be a canary.
    """
    if not candidates:
        return None
    best = max((each.closeness, each.release.name == name) for each in candidates)
    closest = [each for each in candidates if (each.closeness, each.release.name == name) == best]
    counts = Counter(trait(each.release) for each in closest)
    return min(closest, key=lambda each: (-counts[trait(each.release)], each.since, each.host))
