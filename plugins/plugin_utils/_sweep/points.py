"""Comparisons among benchmark points."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal

Point = Mapping[str, Any]

SHAPE = ("input_len", "output_len", "concurrency")
SCENE = ("hardware", "input_len", "output_len")
LAYOUT = ("tp", "ep", "dp", "pp", "gpus")
# What else must be equal, where points have it, for a difference to be speculation's.
CIRCUMSTANCES = ("model", "hardware", "host", "chat_template", "prompts", "range_ratio")
NUMBERS = (*SHAPE, *LAYOUT, "tok_s_user", "tok_s_gpu", "acceptance_length", "failed")


def matched_pairs(points: Iterable[Point]) -> list[dict[str, Any]]:
    def twin_key(point: Point) -> tuple[Any, ...]:
        sizes = (point.get(name) or 1 for name in LAYOUT)
        return (*sizes, *(point.get(name) for name in SHAPE), *(str(point.get(name)) for name in CIRCUMSTANCES))

    sound = usable(points)
    plain = {twin_key(point): point for point in sound if not is_speculative(point)}
    return [
        {
            **point,
            "plain_tok_s_user": twin["tok_s_user"],
            "plain_tok_s_gpu": twin["tok_s_gpu"],
            "user_speedup": point["tok_s_user"] / twin["tok_s_user"],
            "gpu_speedup": point["tok_s_gpu"] / twin["tok_s_gpu"],
        }
        for point in sound
        if is_speculative(point) and (twin := plain.get(twin_key(point)))
    ]


def pareto(points: Iterable[Point]) -> list[dict[str, Any]]:
    frontier: list[dict[str, Any]] = []
    for point in sorted(usable(points), key=_axes, reverse=True):
        if not frontier or point["tok_s_gpu"] > frontier[-1]["tok_s_gpu"] or _axes(point) == _axes(frontier[-1]):
            frontier.append(point)
    return frontier


def best_for(points: Iterable[Point], target: float) -> Point | None:
    """The most throughput for a GPU among the points that give a user at least `target` tokens a second."""
    return max(
        (each for each in usable(points) if each["tok_s_user"] >= target),
        key=lambda each: _axes(each)[::-1],
        default=None,
    )


def grouped(points: Iterable[Point], *keys: str) -> dict[tuple[Any, ...], list[Point]]:
    groups: dict[tuple[Any, ...], list[Point]] = {}
    for point in points:
        groups.setdefault(tuple(point.get(key) for key in keys), []).append(point)
    return dict(sorted(groups.items()))


def is_speculative(point: Point) -> bool:
    return point.get("speculative") not in (None, "", "none", False)


def series(point: Point) -> str:
    return str(point["layout"]) + (f" + {point['speculative']}" if is_speculative(point) else "")


def usable(points: Iterable[Point]) -> list[dict[str, Any]]:
    """Those with both speeds and no failed request. Numbers may be text, as from a CSV file."""
    if not isinstance(points, Sequence) or not all(isinstance(point, Mapping) for point in points):
        raise Refusal("The input is not a list of points.", "Give the `points` of vllm_bench or of a sweep's results.")
    typed = [{**point, **{name: _number(name, point[name]) for name in NUMBERS if name in point}} for point in points]
    if any(name not in point for point in typed for name in ("tok_s_user", "tok_s_gpu")):
        raise Refusal("A point lacks tok_s_user or tok_s_gpu.", "Give points as vllm_bench returns them.")
    return [point for point in typed if point["tok_s_user"] and point["tok_s_gpu"] and not point.get("failed")]


def _axes(point: Point) -> tuple[float, float]:
    return point["tok_s_user"], point["tok_s_gpu"]


def _number(name: str, value: Any) -> float | None:
    if value in (None, ""):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise Refusal(f"A point's {name} is {abridged(repr(value))}.", "It must be a number.")
    return value if not isinstance(value, str) else int(number) if value.strip().isdigit() else number
