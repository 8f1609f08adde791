"""The points of the last good release, and how much slower than those a new point may be."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.errors import Refusal
from . import drafting
from .measure import Point
from .result import is_figure
from .shapes import Shape

SPEEDS = ("tok_s_user", "tok_s")
METHOD = ("input_len", "output_len", "concurrency", "range_ratio")
SETUP = ("layout", "speculative", "chat_template", "prompts")
STANDARD_ERRORS = 3
MEDIAN_ERROR = 1.253  # the standard error of a median, in those of a mean
MOST_NOISE = 0.5
# How many times slower a healthy release can be on another setup, or while it takes turns on a card.
OTHER_SETUP = 3
# What a token for another client may cost, in the bench's own tokens. Its prompt may have been long.
OTHERS_TOKEN = 5


class Shortfall(NamedTuple):
    detail: str
    is_excused: bool
    kept: float  # the share of the old speed, at most


@dataclass(frozen=True)
class Baseline:
    points: Sequence[Point] = ()
    max_regression: float = 0.1

    def __post_init__(self) -> None:
        if not all(map(_is_point, self.points)):
            raise Refusal("The baseline is not one that vllm_bench returned.", "Pass an earlier result's points whole.")

    def twin(self, point: Point) -> Point | None:
        """A prompts file that is no longer given cannot be measured again, so its point also stands for random ones."""
        alike = (old for old in self.points if all(old.get(key) == point[key] for key in METHOD))
        return next((old for old in alike if old.get("prompts") in (point["prompts"], "own")), None)

    def allowance(self, old: Point) -> float:
        """An unchanged release is as unsteady as the old one. A candidate that is more so has no excuse in that."""
        noise = max(STANDARD_ERRORS * math.sqrt(2) * _error(old), old.get("spread", 0))
        return float(max(self.max_regression, min(noise, MOST_NOISE)))

    def patience(self, point: Point, old: Point) -> float:
        """How many times the twin's seconds a point must have had, before not finishing proves a regression."""
        return 2 * max(leeway(point, old), 1 / max(1 - self.allowance(old), 0.01), 1.5)

    def shortfall(self, point: Point) -> Shortfall | None:
        """How the point is slower than its twin, if by more than the noise."""
        if not (old := self.twin(point)):
            return None
        allowed = self.allowance(old)
        if "unfinished_s" in point:
            kept = point["twin_s"] / (point["unfinished_s"] - point["start_s"])
            detail = (
                f"{Shape.of(point)} did not finish in {point['unfinished_s']:.0f} s,"
                f" and the last release needed {point['twin_s']:.1f} s."
            )
        else:
            shares = {name: (point[name] or 0) / old[name] for name in SPEEDS if old[name]}
            if is_drafted := drafting.have_same_drafter(point, old) and not any(map(is_disturbed, (point, old))):
                # The old replies' unsteadiness was the draft's luck, which these shares leave out.
                allowed = max(self.max_regression, min(old.get("spread", 0), MOST_NOISE))
                even = drafting.shares(point, old)
                shares = {name: even[name] for name, share in shares.items() if share < 1}
            fallen = [name for name, share in shares.items() if share < 1 - allowed]
            if not fallen:
                return None
            name, kept = fallen[0], min(shares.values())
            change = f"from {old[name]:.1f} to {point[name] or 0:.1f}"
            even_fall = f", which is {1 - shares[name]:.0%} without the draft's luck" if is_drafted else ""
            detail = f"{name} fell {change} for {Shape.of(point)}{even_fall},"
            detail += f" more than the {allowed:.0%} allowed for noise."
        if (times := leeway(point, old)) == 1:
            return Shortfall(detail, is_excused=False, kept=kept)
        why = f"The layout, the speculation or the other traffic differs too, which allows {times:.1f} times the time."
        return Shortfall(f"{detail} {why}", is_excused=kept * times >= 1, kept=kept)


def leeway(point: Point, old: Point) -> float:
    """How many times slower than its twin the point can be by design, or through other clients."""
    times = 1.0
    if any(old.get(key) != point[key] for key in SETUP):
        fewer_gpus = max(1, old.get("tp", 1) / point["tp"])
        lost_drafts = (
            old.get("acceptance_length") if old.get("speculative") not in ("none", point["speculative"]) else 1
        )
        times = max(OTHER_SETUP, 2 * fewer_gpus * (lost_drafts or 1))
    if point.get("shared"):
        times *= OTHER_SETUP
    if is_disturbed(point):
        times *= 1 + OTHERS_TOKEN * point["other_tokens"] / max(point["output_tokens"], 1)
    return times


def is_disturbed(point: Point) -> bool:
    """A few tokens are the counters' lag, or a draft's overshoot at the end of a reply."""
    others = point.get("other_tokens")
    return bool(others and others > 0.02 * point["output_tokens"] + point["concurrency"])


def _is_point(old: Point) -> bool:
    is_measured = all(is_figure(old.get(name)) for name in (*METHOD, "tok_s", "requests")) and "prompts" in old
    has_speed = all(name in old and is_figure(old[name] or 0) for name in ("tok_s_user", "median_tpot_ms"))
    return is_measured and has_speed and min(*Shape.of(old), old["requests"]) > 0


def _error(point: Point) -> float:
    """Of the median time for a token, as a share of it."""
    if not point.get("std_tpot_ms") or not point["median_tpot_ms"]:
        return 0
    return float(MEDIAN_ERROR * point["std_tpot_ms"] / point["median_tpot_ms"] / math.sqrt(point["requests"]))
