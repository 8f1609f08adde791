"""The bench gate's verdicts on measured points."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..._base.checks import Check, check
from ..._spec.options import LOOKUP_METHODS
from .baseline import Baseline, is_disturbed
from .measure import Point
from .shapes import Shape

# The option that sets a limit, and the field of a point that it limits.
LIMITS = {
    "min_tok_s_user": "tok_s_user",
    "min_tok_s_gpu": "tok_s_gpu",
    "max_ttft_ms": "median_ttft_ms",
    "max_tpot_ms": "median_tpot_ms",
}


@dataclass(frozen=True)
class Judge:
    limits: Mapping[str, float] = field(default_factory=dict)
    min_acceptance_length: float = 1.1
    baseline: Baseline = field(default_factory=Baseline)
    on_regression: str = "fail"

    def run(self, points: Sequence[Point], compared_too: Sequence[Point] = ()) -> list[Check]:
        """`compared_too` are points that did not finish, or that were measured only because the baseline has them."""
        sent, failed = (
            sum(point.get(name, 0) for point in (*points, *compared_too)) for name in ("requests", "failed")
        )
        if failed:  # the figures leave failed requests out, so they prove nothing
            return [check("requests", "fail", f"{failed} of {sent} requests failed.", "See the server's journal.")]
        speeds = ", ".join(f"{point['tok_s_user'] or 0:.1f} tok/s/user at {point['concurrency']}" for point in points)
        return [
            *([check("requests", "pass", f"All {sent} completed: {speeds}.")] if points else []),
            *(_limit(option, limit, points) for option, limit in self.limits.items()),
            *self._acceptance(points),
            *self._regression([*points, *compared_too]),
            *_traffic(points),
        ]

    def _regression(self, points: Sequence[Point]) -> Iterator[Check]:
        if not self.baseline.points:
            return
        compared = [point for point in points if self.baseline.twin(point)]
        shortfalls = [found for point in compared if (found := self.baseline.shortfall(point))]
        if not shortfalls:
            detail = f"{len(compared)} points have a twin in the last release, and none is slower."
            yield check("regression", "pass" if compared else "skipped", detail)
            return
        fails = self.on_regression == "fail" and not all(each.is_excused for each in shortfalls)
        remedy = "Keep the last engine and options, or accept it with `on_regression: warn` under bench."
        yield check("regression", "fail" if fails else "warn", " ".join(each.detail for each in shortfalls), remedy)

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


def _traffic(points: Sequence[Point]) -> Iterator[Check]:
    if disturbed := [point for point in points if is_disturbed(point)]:
        listed = ", ".join(f"{point['other_tokens']:,.0f} during {Shape.of(point)}" for point in disturbed)
        remedy = "The figures are too low, and any acceptance is mixed. Measure an idle server."
        yield check("traffic", "warn", f"The server generated tokens for other clients: {listed}.", remedy)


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
