"""The bench gate: measures what its time allows and what a comparison needs, and judges it."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from .baseline import MOST_NOISE, Baseline, Shortfall
from .judge import Judge
from .measure import Bench, OutOfTime, Point
from .shapes import Shape

MOST_REPEATS = 4


@dataclass
class Trial:
    bench: Bench
    shape: Shape
    is_wanted: bool = True
    twin_s: float = 0  # what the last release needed, if the budget may not cut this point off
    point: Point | None = None

    @property
    def is_finished(self) -> bool:
        return self.point is not None and "unfinished_s" not in self.point


def run(bench: Bench, shapes: Sequence[Shape], judge: Judge, budget: float | None) -> tuple[list[Check], list[Point]]:
    end = time.monotonic() + (budget or math.inf)
    trials: list[Trial] = []
    try:
        context = bench.context()
        shapes = list(dict.fromkeys(bench.client.fitted(shape, context) for shape in shapes))
        trials = [Trial(bench, shape) for shape in shapes]
        bench.require_room(shapes, context)
        trials += _stand_ins(bench, shapes, judge.baseline, context)
        _reserve_time(trials, judge.baseline, budget or math.inf)
        for trial in trials:
            trial.point = _measure(trial, judge.baseline, end)
            if judge.on_regression == "fail":
                _measure_again(trial, judge.baseline, end)
                # The verdict is known, and all further time may be outage.
                if not trial.is_finished and _fault(trial.point, judge.baseline):
                    break
    except Refusal as refusal:
        return [check("requests", "fail", refusal.cause, refusal.remedy)], _points(trials)
    others = [each.point for each in trials if each.point and not (each.is_wanted and each.is_finished)]
    checks = judge.run(_points(trials), others)
    if left := [str(each.shape) for each in trials if each.is_wanted and not each.is_finished]:
        detail = f"{budget:g} s were not enough for {', '.join(left)}."
        checks.append(check("budget", "warn", detail, "Raise the budget, or measure less."))
    return checks, _points(trials)


def _points(trials: Sequence[Trial]) -> list[Point]:
    return [each.point for each in trials if each.point and each.is_wanted and each.is_finished]


def _stand_ins(bench: Bench, shapes: Sequence[Shape], baseline: Baseline, context: int | None) -> list[Trial]:
    """For each shape that the last release lacks, the nearest that it has, so that new settings hide no regression."""
    twins = [baseline.twin(bench.labelled(shape)) for shape in shapes]
    spare = [old for old in baseline.points if old not in twins and bench.has_room(Shape.of(old), context)]
    found = []
    for shape in (shape for shape, twin in zip(shapes, twins) if not twin):
        if spare:
            distances = [sum(abs(math.log(a / b)) for a, b in zip(shape, Shape.of(old))) for old in spare]
            old = spare.pop(distances.index(min(distances)))
            found.append(Trial(bench.like(old), Shape.of(old), is_wanted=False))
    return found


def _reserve_time(trials: Sequence[Trial], baseline: Baseline, budget: float) -> None:
    """For the points that the last release would have finished within this budget, and at least for its quickest."""
    timed = [
        (old.get("warmup_s", 0) + trial.bench.tokens(trial.shape) / old["tok_s"], trial)
        for trial in trials
        if (old := baseline.twin(trial.bench.labelled(trial.shape))) and old["tok_s"]
    ]
    for number, (seconds, trial) in enumerate(sorted(timed, key=lambda pair: pair[0])):
        budget -= seconds
        if budget >= 0 or number == 0:
            trial.twin_s = seconds


def _measure(trial: Trial, baseline: Baseline, end: float) -> Point | None:
    """None if the budget cut it off, and that says nothing of the release."""
    labels = trial.bench.labelled(trial.shape)
    allowed = {}
    if trial.twin_s and (old := baseline.twin(labels)):
        allowed = {"twin_s": trial.twin_s, "start_s": trial.bench.client.start_seconds()}
        sharing = {"shared": bool(trial.bench.neighbours)}
        end = max(end, time.monotonic() + allowed["start_s"] + trial.twin_s * baseline.patience(labels | sharing, old))
    if time.monotonic() >= end:
        return None
    try:
        return trial.bench.measure(trial.shape, end)
    except OutOfTime as cut:
        return {**cut.seen, **allowed} if allowed else None


def _measure_again(trial: Trial, baseline: Baseline, end: float) -> None:
    """A busy host slows single runs, so a slow one is repeated: once, and more often if noise could explain it."""
    for repeat in range(MOST_REPEATS):
        fault = _fault(trial.point, baseline)
        if not fault or (repeat and (fault.kept < 1 - MOST_NOISE or time.monotonic() > end)):
            return
        trial.point = _better(trial.point, _measure(trial, baseline, end), baseline)


def _fault(point: Point | None, baseline: Baseline) -> Shortfall | None:
    shortfall = baseline.shortfall(point) if point and not point.get("failed") else None
    return shortfall if shortfall and not shortfall.is_excused else None


def _better(first: Point | None, second: Point | None, baseline: Baseline) -> Point | None:
    """With the two runs' difference, which is this release's noise when it has become the baseline."""
    finished = [point for point in (first, second) if point and "unfinished_s" not in point]
    if len(finished) < 2 or finished[-1]["failed"]:
        return finished[-1] if finished else first
    slow, fast = sorted(point["tok_s"] for point in finished)
    best = max(finished, key=lambda point: (not _fault(point, baseline), point["tok_s"]))
    return {**best, "spread": 1 - slow / fast if fast else 0}
