"""What the benchmarks on a card share: the host that GPU_HOST names, a start's phases, and the load."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from lab import gpu_host
from lab.gpu_host import journal, shell

from . import gpu_phases

READY = "Application startup complete"


@contextlib.contextmanager
def borrowed_host() -> Iterator[None]:
    """Refuses a host that is in use, and leaves it without the collection's units."""
    if not os.environ.get("GPU_HOST"):
        raise SystemExit("Set GPU_HOST to a host with a card. docs/gpu.md says what is done to it.")
    state = gpu_host.module("vllm_host_info", tools=False)["services"]["default"]
    if state["record"]["current"] and state["record"]["current"]["release"]["name"] != "gpu-scenario":
        raise SystemExit(f"The host serves {state['serving']}, which this would stop. Remove that first.")
    try:
        yield
    finally:
        gpu_host.play("remove")


def now() -> float:
    """By the host's clock."""
    return float(shell("date +%s.%N"))


def arguments_of(release: Mapping[str, Any]) -> list[str]:
    return [release["snapshots"][0]["path"], *release["argv"]]


def show_phases(unit: str) -> float:
    """Returns the seconds of the unit's latest start."""
    began = shell(f"journalctl UNIT={unit} --output=short-unix | grep Started | tail -1")
    seconds = gpu_phases.split(journal(unit), float(began.split()[0]))
    print(f"    {gpu_phases.spelled(seconds)}", flush=True)
    return sum(seconds.values())


def throughput(release: Mapping[str, Any], port: int, streams: int, *, requests_each: int) -> float:
    """The load client runs on the host."""
    where = {"engine": release["engine"]["path"], "tokenizer": release["snapshots"][0]["path"]}
    load: dict[str, Any] = {"concurrency": [streams], "input_len": 256, "output_len": 256, "rounds": requests_each}
    (point,) = gpu_host.module("vllm_bench", url=f"http://127.0.0.1:{port}", **where, **load)["points"]
    return float(point["tok_s"])
