"""What vLLM's own options take off a start on a real card, and what they cost in throughput."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lab import gpu_host
from lab.gpu_host import BARE_PORT, BARE_UNIT, Bare, current, journal, shell

from .bench_lab import require, show
from .gpu_lab import READY, arguments_of, borrowed_host, show_phases, throughput

ROUNDS = 3
KV_SIZE = re.compile(r"Available KV cache memory: ([\d.]+) GiB")
# The load's 48 streams fall between two of these, so the padding shows.
FEWER_GRAPHS = ["--cudagraph-capture-sizes", *(str(2**power) for power in range(10))]


def run() -> None:
    with borrowed_host():
        require(gpu_host.pivot("options", {}, vllm_pivot_bench={"concurrency": []}))
        deployment = current()
        release, unit = deployment["release"], deployment["replicas"][0]["unit"]
        kv_sizes = KV_SIZE.findall("\n".join(line for _time, line in journal(unit)))
        # With the unit's variables, every start finds the caches that the pivot filled.
        listed = shlex.split(shell(f"systemctl show --value --property=Environment {unit}"))
        bare = replace(Bare.like(deployment), env=dict(each.split("=", 1) for each in listed))
        require(gpu_host.play("remove"))

        _try("the release's own options", bare, release, [])
        if kv_sizes:
            _try("a stored KV size", bare, release, [f"--kv-cache-memory-bytes={float(kv_sizes[-1]) * 2**30:.0f}"])
        else:
            show("a stored KV size", "not run: the engine logged none")
        _try("load format fastsafetensors", bare, release, ["--load-format=fastsafetensors"])
        # They are part of the compile cache's key.
        _try("10 graph sizes, compiling again", bare, release, FEWER_GRAPHS, rounds=0)
        _try("10 graph sizes", bare, release, FEWER_GRAPHS)


def _try(what: str, bare: Bare, release: Mapping[str, Any], options: Sequence[str], rounds: int = ROUNDS) -> None:
    with bare.running([*arguments_of(release), *options]):
        try:
            Bare.wait_for_line(READY)
        except RuntimeError as error:
            show(f"a start with {what}", "failed")
            print(error, flush=True)
            return
        show(f"a start with {what}", f"{show_phases(BARE_UNIT):.1f} s")
        if rounds:
            show("its tok/s", ", ".join(f"{throughput(release, BARE_PORT):,.0f}" for _round in range(rounds)))
