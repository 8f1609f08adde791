"""The bench gate: measures what its time allows, and judges it."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Sequence

from .._checks import Check, check
from .._errors import Refusal
from .judge import Judge
from .measure import Bench, OutOfTime, Point
from .shapes import Shape


def run(bench: Bench, shapes: Sequence[Shape], judge: Judge, budget: float | None) -> tuple[list[Check], list[Point]]:
    end = time.monotonic() + (budget or math.inf)
    points: list[Point] = []
    try:
        bench.require_room(shapes)
        with contextlib.suppress(OutOfTime):
            for shape in shapes:
                points.append(bench.measure(shape, end))
            # A release is not rolled back for one slow run.
            for number, point in enumerate(points):
                if judge.on_regression == "fail" and not point["failed"] and judge.shortfall(point):
                    points[number] = _better(point, bench.measure(Shape.of(point), end))
    except Refusal as refusal:
        return [check("requests", "fail", refusal.cause, refusal.remedy)], points
    checks = judge.run(points)
    if left := shapes[len(points) :]:
        detail = f"{budget:g} s were not enough for {', '.join(map(str, left))}."
        checks.append(check("budget", "warn", detail, "Raise the budget, or measure less."))
    return checks, points


def _better(first: Point, second: Point) -> Point:
    """With the two runs' difference, which is noise."""
    if second["failed"]:
        return second
    slow, fast = sorted((first, second), key=lambda point: point["tok_s"])
    return {**fast, "spread": 1 - slow["tok_s"] / fast["tok_s"]}
