"""Two runs side by side. An arm or a point that only one of them has is shown too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Optional

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench.shapes import Shape, spelled
from . import charts, points, tables
from .points import Point
from .results import Run
from .tables import Table, figure

MAX_COMPARED = 50_000
Pair = tuple[Optional[Point], Optional[Point]]


def facts(first: Run, second: Run) -> list[str]:
    lines = [f"{letter}: {' '.join(tables.facts(run))}" for letter, run in zip("AB", (first, second))]
    return lines + ["The methods differ, so the figures are not strictly comparable."] * (
        first["method"] != second["method"]
    )


def table(first: Run, second: Run) -> Table:
    """Equal layouts are set against each other. Where the runs share none, each one's fastest is."""
    ones, others = (points.grouped(points.usable(run["points"]), *points.SHAPE) for run in (first, second))
    rows: list[list[str]] = []
    for shape in sorted({*ones, *others}):
        for pair in _pairs(ones.get(shape, []), others.get(shape, [])):
            if len(rows) == MAX_COMPARED:
                raise Refusal(f"The runs have more than {MAX_COMPARED:,} pairs of points.", "Compare smaller sweeps.")
            row = [str(Shape(*shape)), *(_name(each) if each else "-" for each in pair)]
            for name in ("tok_s_user", "tok_s_gpu"):
                a, b = (each[name] if each else None for each in pair)
                row += [figure(a), figure(b), figure(b / a if a and b else None, 2, "x")]
            rows.append(row)
    headings = ["Point", "A", "B", "tok/s/user A", "B", "B/A", "tok/s/GPU A", "B", "B/A"]
    return Table("The points of both runs", headings, rows, text_columns=3)


def unmeasured(first: Run, second: Run) -> Table:
    rows = [
        [letter, abridged(str(each.get("label"))), abridged(str(each.get("reason")), 500)]
        for letter, run in zip("AB", (first, second))
        for section in ("left_out", "failures")
        for each in (run[section] if isinstance(run.get(section), list) else [])
        if isinstance(each, dict)
    ]
    return Table("Left out or failed", ["Run", "Layout", "Why"], rows, text_columns=3)


def drawing(first: Run, second: Run) -> tuple[list[dict[str, Any]], dict[str, dict[str, Any]]]:
    """One chart for each pair of lengths, and each line's style. An arm has one colour, and A's lines are dashed."""
    both = [
        {**each, "run": letter} for letter, run in zip("AB", (first, second)) for each in points.usable(run["points"])
    ]
    arms = {name: number for number, name in enumerate(sorted(set(map(points.series, both))))}

    def line(point: Point) -> str:
        return f"{point['run']}: {_name(point)}"

    styles = {
        line(each): {"colour": charts.colour(arms[points.series(each)]), "is_plain": each["run"] == "A"}
        for each in both
    }
    found = [
        charts.speeds(f"{spelled(input_len)} in, {spelled(output_len)} out", group, line)
        for (input_len, output_len), group in points.grouped(both, "input_len", "output_len").items()
    ]
    return found, styles


def _name(point: Point) -> str:
    return abridged(f"{points.series(point)}, {point['hardware']}")


def _pairs(ones: Sequence[Point], others: Sequence[Point]) -> Iterator[Pair]:
    by_series: dict[str, list[Point]] = {}
    for each in others:
        by_series.setdefault(points.series(each), []).append(each)
    shared = {points.series(each) for each in ones} & set(by_series)
    fastest: Pair = (None, None)
    if ones and others and not shared:
        yield (fastest := (points.pareto(ones)[0], points.pareto(others)[0]))
    yield from ((a, b) for a in ones for b in by_series.get(points.series(a), []))
    yield from ((a, None) for a in ones if points.series(a) not in shared and a != fastest[0])
    yield from ((None, b) for b in others if points.series(b) not in shared and b != fastest[1])
