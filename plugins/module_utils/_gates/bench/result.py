"""The figures of a load client's result file. A tokenizer's own code may have written it, so none is taken on trust."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..._base import bounded
from ..._base.errors import Refusal

STATISTICS = ("mean", "median", "std", "p90", "p99", "p99.9")
LATENCIES = [f"{statistic}_{what}_ms" for what in ("ttft", "tpot", "itl", "e2el") for statistic in STATISTICS]
TOTALS = (
    *("num_prompts", "completed", "duration", "total_input_tokens", "total_output_tokens"),
    *("output_throughput", "total_token_throughput"),
)
SMALLEST, LARGEST = 1e-9, 1e15
NAME = "The load client's result"
REMEDY = "Set client to python, or use another engine."


def read(path: Path, *, has_output: bool = True) -> dict[str, Any] | None:
    """None if there is none. A link there must not make root read another file, nor a pipe hang it."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(bounded.USUAL.size + 1)
    except OSError:
        return None
    return parse(data, has_output=has_output) if data else None


def parse(data: bytes, *, has_output: bool = True) -> dict[str, Any]:
    written = bounded.parse_json(NAME, data, remedy=REMEDY)
    figures = written if isinstance(written, dict) else {}
    if not has_output:
        figures.update(total_output_tokens=0, output_throughput=0)
    if lacking := [name for name in TOTALS if not is_figure(figures.get(name))]:
        raise Refusal(f"{NAME} has no usable {lacking[0]}.", REMEDY)
    if figures["num_prompts"] < max(figures["completed"], 1):
        raise Refusal(f"{NAME} counts {figures['completed']} of {figures['num_prompts']} requests.", REMEDY)
    # A latency is null or NaN where no request had one.
    return {name: figures[name] for name in (*TOTALS, *LATENCIES) if is_figure(figures.get(name))}


def is_figure(value: Any) -> bool:
    return isinstance(value, (int, float)) and (value == 0 or SMALLEST < value < LARGEST)
