"""Compares two releases question by question, with McNemar's exact test."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Pairs:
    count: int
    lost: list[str]  # the questions that only the old release got right
    gained: list[str]

    @classmethod
    def of(cls, old: Mapping[str, bool], new: Mapping[str, bool]) -> Pairs:
        shared = [name for name in new if name in old]
        changed = [name for name in shared if old[name] != new[name]]
        return cls(len(shared), [name for name in changed if old[name]], [name for name in changed if new[name]])

    @property
    def p(self) -> float:
        return chance_of(len(self.lost), len(self.gained))

    def smallest_loss(self, significance: float) -> float | None:
        """The share of questions that must be lost, beyond those that flip both ways. None if no share would do."""
        flips = min(len(self.lost), len(self.gained))
        nets = range(1, self.count - 2 * flips + 1)
        return next((net / self.count for net in nets if chance_of(flips + net, flips) < significance), None)


def chance_of(lost: int, gained: int) -> float:
    """Of so many losses or more, if each changed answer were the toss of a coin."""
    count = lost + gained
    every = math.lgamma(count + 1) - count * math.log(2)
    return min(1, sum(math.exp(every - math.lgamma(n + 1) - math.lgamma(count - n + 1)) for n in range(gained + 1)))
