"""Starting a release on the cards that the current one is still serving from.

vLLM takes gpu-memory-utilization as a share of the whole card and deducts only what was allocated after it began. So
its KV cache is as large beside another process as alone, if the share is free and the other does not grow.
"""

from __future__ import annotations

from collections.abc import Sequence

from .._base.checks import Check, check
from .._host.gpus import Gpu
from .._spec.deployment import Deployment, units
from .._spec.release import Release
from .._spec.sharing import share_in
from .host import Host

# For what lies outside a share: the driver's reserve, CUDA's context, NCCL's buffers, and an older engine's graphs.
MARGIN_MIB = 4096
GROWTH_THAT_COUNTS_MIB = 128
# The two releases take turns on the card, so the bench could not hold the candidate to these.
SPEED_LIMITS = ("min_tok_s_user", "min_tok_s_gpu", "max_ttft_ms", "max_tpot_ms")


def has_room(
    release: Release, current: Deployment | None, cards: Sequence[Gpu], neighbours: Sequence[Deployment] = ()
) -> bool:
    share = share_in(release.serve)
    if not (current and cards and share) or any(release.bench.get(limit) for limit in SPEED_LIMITS):
        return False
    for card in cards:
        total, used = card["memory_mib"], card["memory_used_mib"]
        if not total or used is None:
            return False
        # Under load, the current release may still grow into the rest of its own share.
        promised = total * sum(
            share_in(each.release.serve) for each in (current, *neighbours) if card["index"] in each.gpus
        )
        if max(used, promised) + share * total + MARGIN_MIB > total:
            return False
    return True


class Neighbour:
    """The current release, on those of the candidate's cards where it keeps serving."""

    def __init__(self, host: Host, candidate: Deployment, current: Deployment | None, *, in_place: bool) -> None:
        self.host = host
        self.cards = set() if in_place or not current else candidate.gpus & current.gpus
        self.units = units(current)
        self.urls = current.urls if current and self.cards else []  # its clients slow the candidate
        self.held = self._held()
        self.growth = 0

    def has_grown(self) -> bool:
        """Since it was last asked. A starting engine takes such growth for its own, and shrinks its KV cache by it."""
        before, self.held = self.held, self._held()
        self.growth = max((mib - before.get(index, 0) for index, mib in self.held.items()), default=0)
        return self.growth > GROWTH_THAT_COUNTS_MIB

    def checks(self) -> list[Check]:
        if not self.cards:
            return []
        if self.growth <= GROWTH_THAT_COUNTS_MIB:
            return [check("shared", "pass", "It started on the current release's cards, whose use did not grow.")]
        detail = f"The current release took {self.growth} MiB more during the start, which the KV cache may lack."
        return [check("shared", "warn", detail, "It gets its full size at the unit's next restart.")]

    def _held(self) -> dict[int, int]:
        return {
            gpu["index"]: sum(holder["memory_mib"] or 0 for holder in gpu["holders"] if holder["unit"] in self.units)
            for gpu in (self.host.cards.survey() if self.cards else [])
            if gpu["index"] in self.cards
        }
