"""What a sweep's summary, page and comparison say, apart from how each of them shows it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._gates.bench.judge import is_disturbed
from ...module_utils._gates.bench.shapes import Shape, spelled
from . import points
from .points import Point
from .results import Run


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
    where, point = scene(*(each[key] for key in points.SCENE)), each["point"]
    unfit = "".join(
        f" {label} does not fit with the production settings: {why}" for label, why in each["unfit"].items()
    )
    if not point:
        return f"{where}: no point{' that could ship' * bool(unfit)} reaches {run['target']:g} tok/s/user.{unfit}"
    speeds = f"{figure(point['tok_s_gpu'])} tok/s/GPU and {figure(point['tok_s_user'])} tok/s/user"
    what = f"{points.series(point)} has the most throughput at {run['target']:g} tok/s/user or more"
    behind = f" It does not have the sweep's own {', '.join(each['left_behind'])}." if each["left_behind"] else ""
    shipping = f"{each['file']} is its profile, with the production settings.{behind}"
    return f"{where}: {what}, with {speeds} at concurrency {point['concurrency']}. {shipping}{unfit}"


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
    rows += [[each["host"], each["label"], f"Warning. {text}"] for each in run["trials"] for text in each["warnings"]]
    rows += [
        [point["host"], points.series(point), f"Other clients were served during {Shape.of(point)}."]
        for point in run["points"]
        if is_disturbed(dict(point))
    ]
    return Table("Left out, failed, warned of or disturbed", ["Host", "Layout", "Why"], rows, text_columns=3)
