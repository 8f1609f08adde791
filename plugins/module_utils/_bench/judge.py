"""The bench gate's verdicts on measured points."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .._checks import Check, Status, check
from .._engine.options import LOOKUP_METHODS
from .measure import Point
from .shapes import Shape

# The option that sets a limit, and the field of a point that it limits.
LIMITS = {
    "min_tok_s_user": "tok_s_user",
    "min_tok_s_gpu": "tok_s_gpu",
    "max_ttft_ms": "median_ttft_ms",
    "max_tpot_ms": "median_tpot_ms",
}
SPEEDS = ("tok_s_user", "tok_s")
METHOD = ("input_len", "output_len", "concurrency", "range_ratio", "prompts")
SETUP = ("layout", "speculative", "chat_template")
STANDARD_ERRORS = 3
MEDIAN_ERROR = 1.253  # the standard error of a median, in those of a mean


@dataclass(frozen=True)
class Judge:
    limits: Mapping[str, float] = field(default_factory=dict)
    min_acceptance_length: float = 1.1
    baseline: Sequence[Point] = ()
    max_regression: float = 0.1
    on_regression: str = "fail"

    def run(self, points: Sequence[Point]) -> list[Check]:
        sent, failed = (sum(point[name] for point in points) for name in ("requests", "failed"))
        if failed:  # the figures leave failed requests out, so they prove nothing
            return [check("requests", "fail", f"{failed} of {sent} requests failed.", "See the server's journal.")]
        speeds = ", ".join(f"{point['tok_s_user'] or 0:.1f} tok/s/user at {point['concurrency']}" for point in points)
        return [
            *([check("requests", "pass", f"All {sent} completed: {speeds}.")] if points else []),
            *(_limit(option, limit, points) for option, limit in self.limits.items()),
            *self._acceptance(points),
            *self._regression(points),
            *_traffic(points),
        ]

    def twin(self, point: Point) -> Point | None:
        return next((old for old in self.baseline if all(old.get(key) == point[key] for key in METHOD)), None)

    def shortfall(self, point: Point) -> str | None:
        """How the point is slower than its twin, if by more than the noise."""
        if not (old := self.twin(point)):
            return None
        noise = max(
            STANDARD_ERRORS * math.hypot(_error(old), _error(point)), *(p.get("spread", 0) for p in (old, point))
        )
        allowed = max(self.max_regression, min(noise, 0.5))
        for name in SPEEDS:
            if old[name] and (point[name] or 0) < old[name] * (1 - allowed):
                change = f"from {old[name]:.1f} to {point[name] or 0:.1f}"
                return f"{name} fell {change} for {Shape.of(point)}, more than the {allowed:.0%} allowed for noise"
        return None

    def _regression(self, points: Sequence[Point]) -> Iterator[Check]:
        if not self.baseline or self.on_regression == "ignore":
            return
        pairs = [(point, old) for point in points if (old := self.twin(point))]
        slower = [(point, old) for point, old in pairs if self.shortfall(point)]
        if not slower:
            status: Status = "pass" if pairs else "skipped"
            yield check(
                "regression", status, f"{len(pairs)} points have a twin in the last release, and none is slower."
            )
            return
        # Another layout is slower for some loads by design, and other clients slow any server.
        is_fair = any(
            all(old.get(key) == point[key] for key in SETUP) and not is_disturbed(point) for point, old in slower
        )
        detail = "; ".join(str(self.shortfall(point)) for point, _old in slower)
        why = "" if is_fair else " The layout, the speculation or the other traffic differs too."
        remedy = "Keep the last engine and options, or accept it with `on_regression: warn` under bench."
        yield check(
            "regression", "fail" if is_fair and self.on_regression == "fail" else "warn", f"{detail}.{why}", remedy
        )

    def _acceptance(self, points: Sequence[Point]) -> Iterator[Check]:
        method = points[0]["speculative"] if points else "none"
        if method == "none":
            return
        if any(point["drafts"] is None for point in points):
            yield check("acceptance", "warn", "The server shows no counters of speculation.", "Check its options.")
            return
        best = max(point["acceptance_length"] or 1 for point in points)
        detail = f"The acceptance length is {best:.2f} at best, against a floor of {self.min_acceptance_length:g}."
        if best >= self.min_acceptance_length:
            yield check("acceptance", "pass", detail)
        elif method in LOOKUP_METHODS:
            yield check(
                "acceptance", "warn", detail, f"{method} gains only on text that repeats. Try your own prompts."
            )
        else:
            yield check("acceptance", "fail", detail, "The draft does not predict this model. Turn speculation off.")


def is_disturbed(point: Point) -> bool:
    """A few tokens are the counters' lag, or a draft's overshoot at the end of a reply."""
    return bool((point["other_tokens"] or 0) > 0.02 * point["output_tokens"] + point["concurrency"])


def _traffic(points: Sequence[Point]) -> Iterator[Check]:
    if disturbed := [point for point in points if is_disturbed(point)]:
        listed = ", ".join(f"{point['other_tokens']:,.0f} during {Shape.of(point)}" for point in disturbed)
        remedy = "The figures are too low, and any acceptance is mixed. Measure an idle server."
        yield check("traffic", "warn", f"The server generated tokens for other clients: {listed}.", remedy)


def _error(point: Point) -> float:
    """Of the median time for a token, as a share of it."""
    if not point.get("std_tpot_ms") or not point["median_tpot_ms"]:
        return 0
    return float(MEDIAN_ERROR * point["std_tpot_ms"] / point["median_tpot_ms"] / math.sqrt(point["requests"]))


def _limit(option: str, limit: float, points: Sequence[Point]) -> Check:
    """Limits are held against the best point, so adding a heavier or lighter one does not trip them."""
    name = LIMITS[option]
    values = [point[name] for point in points if point[name] is not None]
    if not values:
        return check(option, "fail", f"No point has a {name}.", "Raise the budget, or set output_len to 2 or more.")
    is_floor = option.startswith("min_")
    best = max(values) if is_floor else min(values)
    detail = f"{name} is {best:.1f} at best, against a {'floor' if is_floor else 'ceiling'} of {limit:g}."
    if best >= limit if is_floor else best <= limit:
        return check(option, "pass", detail)
    return check(option, "fail", detail, "Try another engine or layout, or change the profile's limit.")
