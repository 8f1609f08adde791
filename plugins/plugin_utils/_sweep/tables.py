"""What a sweep's summary, page and comparison say, apart from how each of them shows it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench.judge import is_disturbed
from ...module_utils._gates.bench.shapes import Shape, spelled
from . import points
from .points import Point
from .results import Run

SCENE = ("hardware", "input_len", "output_len")
MAX_COMPARED = 50_000


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # those after them are figures


def figure(value: float | None, digits: int = 1, unit: str = "") -> str:
    return "-" if value is None else f"{value:,.{digits}f}{unit}"


def scene(hardware: str, input_len: int, output_len: int) -> str:
    return f"{spelled(input_len)} in, {spelled(output_len)} out, on {hardware}"


def facts(run: Run) -> list[str]:
    model, method = run["model"], run["method"]
    lines = [f"{model['repo']} at {model['commit'][:12]}, measured until {run['finished']}."]
    hosts_of: dict[str, list[str]] = {}
    for name, host in run["hosts"].items():
        cards = f"{len(host['cards'])}x {host['cards'][0]}, driver {host['driver']}" if host["cards"] else "the CPU"
        hosts_of.setdefault(f"vLLM {host['engine']['version']} on {cards}", []).append(name)
    lines += [f"{text}: {', '.join(names)}." for text, names in hosts_of.items()]
    lengths = f"Random prompts and outputs of {method['range_ratio']:.0%} to 100% of the lengths"
    prompts = lengths if method["prompts"] == "random" else f"The prompts of {method['prompts']}, at their own length"
    template = "with" if method["chat_template"] else "without"
    return [*lines, f"{prompts}, {template} the chat template, {method['rounds']} requests for each user."]


def choice(run: Run, each: Mapping[str, Any]) -> str:
    where, point = scene(*(each[key] for key in SCENE)), each["point"]
    if not point:
        return f"{where}: no point reaches {run['target']:g} tok/s/user."
    speeds = f"{figure(point['tok_s_gpu'])} tok/s/GPU and {figure(point['tok_s_user'])} tok/s/user"
    what = f"{points.series(point)} has the most throughput at {run['target']:g} tok/s/user or more"
    return f"{where}: {what}, with {speeds} at concurrency {point['concurrency']}."


def frontier(group: Sequence[Point]) -> Table:
    return measured(points.pareto(group), "Pareto frontier")


def measured(group: Sequence[Point], title: str = "All points") -> Table:
    headings = [
        "Layout",
        "Concurrency",
        "tok/s/user",
        "tok/s/GPU",
        "tok/s",
        "TTFT ms",
        "p99 TTFT ms",
        "Preempted",
        "J/token",
    ]
    rows = [
        [
            points.series(point),
            str(point["concurrency"]),
            *(figure(point[name]) for name in ("tok_s_user", "tok_s_gpu", "tok_s")),
            *(figure(point[name], 0) for name in ("median_ttft_ms", "p99_ttft_ms", "preemptions")),
            figure(point["joules_per_token"], 2),
        ]
        for point in group
    ]
    return Table(title, headings, rows)


def matched(group: Sequence[Point]) -> Table:
    headings = [
        "Layout",
        "Concurrency",
        "tok/s/user off",
        "on",
        "Gain",
        "tok/s/GPU off",
        "on",
        "Gain",
        "Acceptance length",
    ]
    rows = [
        [
            points.series(pair),
            str(pair["concurrency"]),
            *(figure(pair["plain_tok_s_user"]), figure(pair["tok_s_user"]), figure(pair["user_speedup"], 2, "x")),
            *(figure(pair["plain_tok_s_gpu"]), figure(pair["tok_s_gpu"]), figure(pair["gpu_speedup"], 2, "x")),
            figure(pair["acceptance_length"], 2),
        ]
        for pair in points.matched_pairs(group)
    ]
    return Table("What speculation buys", headings, rows)


def troubles(run: Run) -> Table:
    rows = [[each["host"], each["label"], f"Left out. {each['reason']}"] for each in run["left_out"]]
    rows += [[each["host"], each["label"], f"Failed. {each['reason']}"] for each in run["failures"]]
    rows += [
        [point["host"], points.series(point), f"Other clients were served during {Shape.of(point)}."]
        for point in run["points"]
        if is_disturbed(dict(point))
    ]
    return Table("Left out, failed or disturbed", ["Host", "Layout", "Why"], rows, text_columns=3)


def comparison(first: Run, second: Run) -> Table:
    """Equal layouts are set against each other. Where the runs share none, each one's fastest is."""
    ones, others = (points.grouped(points.usable(run["points"]), *points.SHAPE) for run in (first, second))
    rows: list[list[str]] = []
    for shape in (shape for shape in ones if shape in others):
        for a, b in _pairs(ones[shape], others[shape]):
            if len(rows) == MAX_COMPARED:
                raise Refusal(f"The runs have more than {MAX_COMPARED:,} pairs of points.", "Compare smaller sweeps.")
            row = [str(Shape(*shape)), *(abridged(f"{points.series(each)}, {each['hardware']}") for each in (a, b))]
            for name in ("tok_s_user", "tok_s_gpu"):
                row += [figure(a[name]), figure(b[name]), figure(b[name] / a[name], 2, "x")]
            rows.append(row)
    headings = ["Point", "A", "B", "tok/s/user A", "B", "B/A", "tok/s/GPU A", "B", "B/A"]
    return Table("Points that both runs have", headings, rows, text_columns=3)


def _pairs(ones: Sequence[Point], others: Sequence[Point]) -> Iterator[tuple[Point, Point]]:
    by_series: dict[str, list[Point]] = {}
    for each in others:
        by_series.setdefault(points.series(each), []).append(each)
    if not any(points.series(each) in by_series for each in ones):
        yield points.pareto(ones)[0], points.pareto(others)[0]
    yield from ((a, b) for a in ones for b in by_series.get(points.series(a), []))
