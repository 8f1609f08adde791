"""What the drift check keeps of a release's scores. It is small, because every run reads each host's whole record."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ..._base import fs
from ..._base.errors import Refusal
from .loss import Loss
from .reply import MALFORMED
from .texts import TEXTS

EDITION = fs.fingerprint(TEXTS)[:12]
KEPT_WHOLE = 4
NOT_A_REFERENCE = ("The reference is not one that vllm_smoke returned.", "Pass an earlier result's reference whole.")


@dataclass(frozen=True)
class Scores:
    means: list[float]  # of each text
    counts: list[int]  # of its tokens
    sample: list[list[float]]  # each token's score, for the first few texts

    @classmethod
    def of(cls, texts: Sequence[list[float]]) -> Scores:
        return cls([fmean(each) for each in texts], [len(each) for each in texts], list(texts[:KEPT_WHOLE]))

    def loss_since(self, means: Sequence[float]) -> Loss:
        return Loss.over([then - now for then, now in zip(means, self.means)])

    def distance(self, earlier: Scores) -> float:
        """The mean absolute change of a token's log-probability."""
        return fmean(abs(now - then) for new, old in zip(self.sample, earlier.sample) for now, then in zip(new, old))


@dataclass(frozen=True)
class Reference:
    scores: Scores
    source: str = ""
    baseline: Sequence[float] = ()  # the means of the first release with these weights, if this is a later one
    baseline_source: str = ""
    is_own: bool = False  # it was taken from the very release that is compared with it

    @property
    def holds_to_baseline(self) -> bool:
        """A release is held to the baseline once. One that only just passed must not fail a restore by chance."""
        return bool(self.baseline) and not self.is_own

    @classmethod
    def read(cls, given: Mapping[str, Any] | None) -> Reference | None:
        """None also for one that was taken on other texts, or from a model that generates nothing."""
        if not given or "workload" in given:
            return None
        with contextlib.suppress(ValueError, *MALFORMED):
            sample = list(map(_numbers, given["logprobs"]))
            if given["texts"] != EDITION and sample:
                return None
            scores = Scores(_numbers(given["means"]), list(map(int, _numbers(given["counts"]))), sample)
            baseline = _numbers(given["baseline"]) if given.get("baseline") else []
            if sample and {len(scores.means), len(scores.counts), len(baseline or TEXTS)} == {len(TEXTS)}:
                source, is_own = given.get("source") or "the reference", bool(given.get("is_own"))
                return cls(scores, source, baseline, given.get("baseline_source", ""), is_own)
        raise Refusal(*NOT_A_REFERENCE)

    def followed_by(self, scores: Scores) -> Reference:
        return Reference(scores, "", self.baseline or self.scores.means, self.baseline_source or self.source)

    @property
    def written(self) -> dict[str, Any]:
        """Numbers go as text, since Ansible handles a record value by value."""
        return {
            "texts": EDITION,
            "means": _text(self.scores.means, 4),
            "counts": _text(self.scores.counts, 0),
            "logprobs": [_text(each, 3) for each in self.scores.sample],
            "baseline": _text(self.baseline, 4),
            "baseline_source": self.baseline_source,
        }


def is_outdated(given: Mapping[str, Any] | None) -> bool:
    return given is not None and given.get("texts") != EDITION


def _numbers(text: str) -> list[float]:
    numbers = list(map(float, text.split()))
    if not numbers or not all(map(math.isfinite, numbers)):
        raise ValueError(text)
    return numbers


def _text(numbers: Sequence[float], decimals: int) -> str:
    return " ".join(f"{number:.{decimals}f}" for number in numbers)
