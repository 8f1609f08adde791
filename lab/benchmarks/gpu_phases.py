"""Where the seconds of a start go, from the times of its log lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Each with the line that ends it.
PHASES = {
    "imports and config": r"Initializing a V1 LLM engine",
    "worker and CUDA": r"Starting to load model|Loading model from scratch",
    "weights": r"Model loading took",
    "compile": r"torch\.compile took",
    "memory profile": r"KV cache size",
    "graphs": r"Graph capturing finished",
    "kernel warm-up": r"init engine \(",
    "API server": r"Application startup complete",
}


def split(log: Sequence[tuple[float, str]], began: float) -> dict[str, float]:
    """A phase that was over before `began` takes no time, and one whose line is missing counts with the next."""
    seconds, last = {}, began
    for name, sign in PHASES.items():
        end = max(last, next((time for time, line in log if re.search(sign, line)), last))
        seconds[name], last = end - last, end
    return seconds


def spelled(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in seconds.items())


# What follows the engine's start, each with the line in the host's journal that ends it.
OWN_STEPS = {
    "first token": r": smoke-testing it$",
    "smoke": r": benchmarking it$",
    "bench": r": smoke-testing it again$",
    "smoke again": r": it has passed its gates$",
    "commit": r" is serving$",
}


def own_steps(journal: str, ready: float) -> dict[str, float]:
    """`journal` is in the format short-unix."""
    lines = iter((float(time), text) for time, text in re.findall(r"^(\d+\.\d+) (.*)", journal, re.MULTILINE))
    seconds, last = {}, ready
    for name, sign in OWN_STEPS.items():
        end = next(time for time, text in lines if time > ready and re.search(sign, text))
        seconds[name], last = end - last, end
    return seconds
