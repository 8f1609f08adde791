"""Throughput through the gateway and the hardened unit, over that of a bare server on the same card."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import fmean, median, stdev
from typing import Any

from lab import gpu_host
from lab.gpu_host import GATEWAY_PORT, Bare, current, shell

from . import gpu_model
from .bench_lab import require, show
from .gpu_lab import READY, arguments_of, borrowed_host, show_phases, throughput

FOLDER = "/srv/modelops-vllm-random-8b"
ROUNDS = 10
STREAMS = 48
SERVE = {"max-model-len": 2048, "gpu-memory-utilization": 0.35}
# Random weights know no fact.
GENERATES = {
    "name": "generates",
    "path": "/v1/completions",
    "request": {"prompt": "Hello", "max_tokens": 4, "ignore_eos": True},
    "assert": "usage.completion_tokens == `4`",
}
GATES = {"vllm_pivot_smoke": {"checks": ["drift"], "custom": [GENERATES]}, "vllm_pivot_bench": {"concurrency": []}}


def run() -> None:
    """SmolLM2 is limited by the processor, and its rounds vary too much to show a cost of 2%."""
    with borrowed_host():
        require(gpu_host.pivot("small", {"enforce-eager": True}, vllm_pivot_bench={"concurrency": []}))
        small = current()["release"]
        try:
            gpu_model.write(FOLDER, small["engine"]["path"], small["snapshots"][0]["path"])
            require(gpu_host.pivot("large", SERVE, model=FOLDER, layout="tp1", **GATES))
            _against_bare(current())
        finally:
            shell(f"rm -rf {FOLDER}")


def _against_bare(deployment: Mapping[str, Any]) -> None:
    """The two take turns, in changing order, and each round gives one ratio."""
    release, bare = deployment["release"], Bare.like(deployment)
    speeds: dict[int, list[float]] = {GATEWAY_PORT: [], bare.port: []}
    with bare.running(arguments_of(release)):
        bare.wait_for_line(READY)
        show_phases(bare.unit)
        for number in range(ROUNDS):
            for port in sorted(speeds, reverse=bool(number % 2)):
                speeds[port].append(throughput(release, port, STREAMS, requests_each=2))
    for what, found in zip(("through the collection", "of the bare server"), speeds.values()):
        show(f"tok/s {what}", f"{median(found):,.0f} ({min(found):,.0f} to {max(found):,.0f})")
    ratios = [ours / theirs for ours, theirs in zip(*speeds.values())]
    share, error = fmean(ratios), stdev(ratios) / ROUNDS**0.5
    figures = f"{share:.1%}, {error:.2%}"
    show("throughput over bare, and its standard error", figures, "at least 98%", is_met=share - 2 * error >= 0.98)
