"""Tells damage from rounding. Rounding makes some texts likelier and others less so, and damage makes them less so."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

# In standard errors. docs/smoke.md has the evidence.
SURE = 4


@dataclass(frozen=True)
class Loss:
    """Of log-probability, in nats a token."""

    mean: float
    error: float

    @classmethod
    def over(cls, of_each_text: Sequence[float]) -> Loss:
        """A text counts once, since its tokens move together."""
        spread = stdev(of_each_text) if len(of_each_text) > 1 else math.inf
        return cls(fmean(of_each_text), spread / math.sqrt(len(of_each_text)))

    def exceeds(self, floor: float, errors: float = SURE) -> bool:
        return self.mean > max(floor, errors * self.error)

    def __str__(self) -> str:
        return f"{self.mean:.3f} a token (standard error {self.error:.3f})"
