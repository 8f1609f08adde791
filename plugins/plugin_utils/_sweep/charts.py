"""Where the marks of a chart go. The page's template draws them as SVG, so that it needs no script or library."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import points, tables
from .points import Point

WIDTH, HEIGHT = 560, 360
LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 20, 14, HEIGHT - 48
# Okabe and Ito's palette, which readers with a colour deficiency can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")

# A mark's x and y, and what its tooltip says.
Mark = tuple[float, float, str]


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: list[float]
    is_log: bool = False

    @classmethod
    def from_zero(cls, label: str, values: Sequence[float]) -> Axis:
        rough = (max(values) or 1) / 5
        step = next(
            size * 10 ** math.floor(math.log10(rough))
            for size in (1, 2, 5, 10)
            if size * 10 ** math.floor(math.log10(rough)) >= rough
        )
        return cls(label, [round(step * number, 10) for number in range(math.ceil(rough * 5 / step) + 1)])

    @classmethod
    def at(cls, label: str, values: Sequence[float], *, is_log: bool = False) -> Axis:
        return cls(label, sorted(set(values)), is_log)

    def place(self, value: float, start: float, end: float) -> float:
        low, high, here = (math.log2(each) if self.is_log else each for each in (self.ticks[0], self.ticks[-1], value))
        return round(start + (end - start) * ((here - low) / (high - low) if high > low else 0.5), 1)


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def styles(everything: Sequence[Point]) -> dict[str, dict[str, Any]]:
    """A layout keeps its colour in every chart. Speculation is a solid line, and its absence a dashed one."""
    layouts = sorted({point["layout"] for point in everything})
    return {
        points.series(point): {
            "colour": colour(layouts.index(point["layout"])),
            "is_plain": not points.is_speculative(point) and any(map(points.is_speculative, everything)),
        }
        for point in everything
    }


def of_scene(group: Sequence[Point]) -> list[dict[str, Any]]:
    sound = sorted(points.usable(group), key=lambda point: (points.series(point), point["concurrency"]))
    if not sound:
        return []
    total, users = ([point[name] for point in sound] for name in ("tok_s", "concurrency"))
    found = [
        speeds("Throughput against a user's speed", sound, points.series),
        _chart(
            "Throughput against concurrency",
            Axis.at("concurrent users", users, is_log=True),
            Axis.from_zero("output tok/s", total),
            _lines(sound, points.series, lambda point: (point["concurrency"], point["tok_s"])),
        ),
    ]
    if accepted := _acceptance(sound):
        positions = [mark[0] for marks in accepted.values() for mark in marks]
        axes = Axis.at("position in the draft", positions), Axis.from_zero("drafts accepted this far, %", [100])
        found.append(_chart("Acceptance by position", *axes, accepted))
    return found


def speeds(title: str, sound: Sequence[Point], line: Callable[[Point], str]) -> dict[str, Any]:
    """`line` names the line that a point is on."""
    return _chart(
        title,
        Axis.from_zero("tok/s/user", [point["tok_s_user"] for point in sound]),
        Axis.from_zero("output tok/s/GPU", [point["tok_s_gpu"] for point in sound]),
        _lines(sound, line, lambda point: (point["tok_s_user"], point["tok_s_gpu"])),
        frontier=[(point["tok_s_user"], point["tok_s_gpu"], "") for point in points.pareto(sound)],
    )


def _lines(
    sound: Sequence[Point], line: Callable[[Point], str], where: Callable[[Point], tuple[float, float]]
) -> dict[str, list[Mark]]:
    lines: dict[str, list[Mark]] = {}
    for point in sorted(sound, key=lambda point: (line(point), point["concurrency"])):
        rates = f"{tables.figure(point['tok_s_user'])} tok/s/user, {tables.figure(point['tok_s_gpu'])} tok/s/GPU"
        lines.setdefault(line(point), []).append((*where(point), f"{line(point)} at {point['concurrency']}: {rates}"))
    return lines


def _acceptance(sound: Sequence[Point]) -> dict[str, list[Mark]]:
    """Over all of a layout's drafts."""
    lines: dict[str, list[Mark]] = {}
    for group in points.grouped([each for each in sound if each.get("acceptance_by_position")], "layout").values():
        name, drafts = points.series(group[0]), sum(point["drafts"] for point in group)
        counts = ([share * point["drafts"] for share in point["acceptance_by_position"]] for point in group)
        shares = [100 * sum(column) / drafts for column in zip(*counts)]
        lines[name] = [
            (number, share, f"{name}, position {number}: {share:.0f}%") for number, share in enumerate(shares, 1)
        ]
    return lines


def _chart(
    title: str, x: Axis, y: Axis, lines: Mapping[str, list[Mark]], frontier: Sequence[Mark] = ()
) -> dict[str, Any]:
    def placed(marks: Sequence[Mark]) -> list[Mark]:
        return [(x.place(across, LEFT + 8, RIGHT), y.place(up, BOTTOM, TOP), tip) for across, up, tip in marks]

    return {
        "title": title,
        "x": {"label": x.label, "ticks": [(x.place(tick, LEFT + 8, RIGHT), f"{tick:,g}") for tick in x.ticks]},
        "y": {"label": y.label, "ticks": [(y.place(tick, BOTTOM, TOP), f"{tick:,g}") for tick in y.ticks]},
        "lines": {name: placed(marks) for name, marks in lines.items()},
        "frontier": placed(frontier),
    }
