"""The layouts that a host offers a model, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._host import topology
from ..._spec.layout import MAX_REPLICAS, Layout
from .estimate import Estimator, Fit
from .settings import GIB

SIZES = (1, 2, 4, 8, 16)
# NVLink makes another card cheap, so there a replica should have room for this many full contexts.
USERS_ON_NVLINK = 8
# For a model whose cache cannot be counted, the share of a card that its weights may take.
WEIGHTS_SHARE = 0.7
ROOM = ("memory", "sequences")


def candidates(estimator: Estimator) -> list[Layout]:
    """One replica's layouts from the smallest up, and then those that fill the host with replicas."""
    count, geometry = len(estimator.settings.hardware.gpus), estimator.geometry
    has_experts = bool(geometry and geometry.experts)
    if estimator.nodes > 1:
        return _across(estimator.nodes, count, has_experts=has_experts)
    found = []
    for size in sorted({size for size in (*SIZES, count) if size <= count}):
        found.append(Layout(tp=size))
        found += [Layout(tp=size, ep=True)] if has_experts and size > 1 else []
    found += [Layout(dp=count, ep=True)] if has_experts and count > 1 else []
    found += [Layout(tp=count // 2, pp=2)] if count % 2 == 0 and count else []
    return found + [Layout(replicas=count // size, tp=size) for size in SIZES if 1 < count // size <= MAX_REPLICAS]


def _across(nodes: int, count: int, *, has_experts: bool) -> list[Layout]:
    """All the cards of a group, from the least traffic between hosts to the most."""
    dense = [Layout(tp=count, pp=nodes), Layout(tp=count * nodes)]
    if not has_experts:
        return dense
    sparse = [Layout(tp=count, dp=nodes, ep=True), Layout(dp=count * nodes, ep=True)]
    return [dense[0], replace(dense[0], ep=True), dense[1], replace(dense[1], ep=True), *sparse]


def choose(estimator: Estimator, fits: Sequence[Fit], current: str | None) -> tuple[Fit, str]:
    """One of `fits`, and why. It is one replica, since the GPUs left over let the next pivot run side by side."""
    hardware = estimator.settings.hardware
    if kept := next((fit for fit in fits if fit.layout == current and fit.fits is not False), None):
        return kept, "the host already serves this model that way"
    single = [fit for fit in fits if Layout.parse(fit.layout).replicas == 1]
    if len(single) == 1:
        return single[0], "the host offers no other"
    sound = [fit for fit in single if fit.fits and _is_clean(fit)]
    if not sound:
        return _best_of_the_doubtful(single, hardware.memory_bytes)
    if estimator.nodes > 1:
        return sound[0], "of those that hold the context, it sends the least between hosts"
    if hardware.span(sound[0].gpus) == hardware.span(len(hardware.gpus)) == topology.DISTANCES["NV"]:
        tensor = [fit for fit in sound if Layout.parse(fit.layout).tp == fit.gpus] or sound
        if roomy := [fit for fit in tensor if (fit.users or 0) >= USERS_ON_NVLINK]:
            return roomy[0], f"it is the smallest that holds {USERS_ON_NVLINK} full contexts"
        return max(
            tensor, key=lambda fit: round(fit.users or 0)
        ), "on NVLink more cards cost little, and it holds the most"
    crosses = hardware.span(Layout.parse(sound[0].layout).tp) == topology.DISTANCES["SYS"]
    why = "on PCIe all-reduce is the limit, and it is the smallest that holds the context"
    return sound[0], why + (", though it crosses CPU sockets" if crosses else "")


def _is_clean(fit: Fit) -> bool:
    return all(each["status"] == "pass" for each in fit.checks if each["name"] in (*ROOM, "blocks", "experts"))


def _best_of_the_doubtful(fits: Sequence[Fit], memory_bytes: int | None) -> tuple[Fit, str]:
    possible = [fit for fit in fits if all(each["status"] != "fail" for each in fit.checks)]
    if not possible:
        divides = [
            fit for fit in fits if all(each["status"] != "fail" for each in fit.checks if each["name"] not in ROOM)
        ]
        return min(divides or fits, key=lambda fit: fit.weights_gib_per_gpu or 0), "none works, and it comes closest"
    if counted := [fit for fit in possible if fit.fits is not None]:
        return max(counted, key=lambda fit: fit.users or 0), "none is sure to fit, and it has the most room"
    limit = WEIGHTS_SHARE * memory_bytes / GIB if memory_bytes else float("inf")
    if light := [fit for fit in possible if (fit.weights_gib_per_gpu or 0) <= limit]:
        return light[
            0
        ], f"the cache cannot be counted, and it is the smallest that leaves {1 - WEIGHTS_SHARE:.0%} for it"
    return min(
        possible, key=lambda fit: fit.weights_gib_per_gpu or 0
    ), "the cache cannot be counted, and it has the most room"
