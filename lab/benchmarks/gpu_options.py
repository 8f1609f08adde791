"""What vLLM's own options take off a start on a real card, and what they cost in throughput."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from lab import gpu_host
from lab.gpu_host import Bare, current, journal, shell

from . import gpu_model
from .bench_lab import require, show
from .gpu_lab import READY, borrowed_host, show_phases, throughput

ROUNDS = 3
STREAMS = 24  # between two of the fewer graph sizes, so that their padding shows
DEFAULTS = "vLLM's defaults"
# These change the code that runs, so each needs a compile of its own, and may cost throughput.
COMPILED = {
    DEFAULTS: [],
    "10 graph sizes": ["--cudagraph-capture-sizes", *(str(2**power) for power in range(10))],
    "no combo kernels": ['--compilation-config={"inductor_compile_config": {"combo_kernels": false}}'],
    "no torch.compile": ['--compilation-config={"mode": 0, "cudagraph_mode": "FULL_DECODE_ONLY"}'],
}
# A profile of the memory would count the neighbours' as its own.
IN_COMPANY = ["--gpu-memory-utilization=0.2", f"--kv-cache-memory-bytes={2 << 30}"]
KV_SIZE = re.compile(r"Available KV cache memory: ([\d.]+) GiB")


def run() -> None:
    with borrowed_host():
        require(gpu_host.pivot("options", {"enforce-eager": True}, vllm_pivot_bench={"concurrency": []}))
        deployment = current()
        release, bare = deployment["release"], Bare.like(deployment)
        require(gpu_host.play("remove"))
        folder = f"{bare.home}-options"
        try:
            gpu_model.write(f"{folder}/model", bare.engine, release["snapshots"][0]["path"])
            arguments = [f"{folder}/model", "--max-model-len=2048", "--served-model-name=default"]
            servers = {what: _with_empty_caches(bare, folder, number) for number, what in enumerate(COMPILED)}
            _first_starts(servers, arguments, release)
            _later_starts(servers[DEFAULTS], arguments)
        finally:
            shell(f"rm -rf {folder}")


def _with_empty_caches(bare: Bare, folder: str, number: int) -> Bare:
    home = f"{folder}/{number}"
    shell(f"install --directory --owner={bare.user} {home}")
    env = {**bare.env, "TMPDIR": home, "TRITON_CACHE_DIR": f"{home}/.triton/cache"}
    return replace(bare, home=home, env=env, port=bare.port + number)


def _first_starts(servers: Mapping[str, Bare], arguments: Sequence[str], release: Mapping[str, Any]) -> None:
    """All at once, since vLLM compiles on one core. They then take turns under load."""
    with contextlib.ExitStack() as stack:
        for what, server in servers.items():
            stack.enter_context(server.running([*arguments, *IN_COMPANY, *COMPILED[what]]))
        ready = [what for what, server in servers.items() if _has_started(f"a first start with {what}", server)]
        speeds: dict[str, list[float]] = {what: [] for what in ready}
        for number in range(ROUNDS):
            for what in sorted(ready, reverse=bool(number % 2)):
                speeds[what].append(throughput(release, servers[what].port, STREAMS, requests_each=2))
    for what, found in speeds.items():
        show(f"tok/s with {what}", f"{median(found):,.0f} ({min(found):,.0f} to {max(found):,.0f})")


def _later_starts(server: Bare, arguments: Sequence[str]) -> None:
    """One at a time, with the caches filled. These options leave the code and the KV cache as they are."""
    with server.running(arguments):
        _has_started(f"a later start with {DEFAULTS}", server)
        kv_sizes = KV_SIZE.findall("\n".join(line for _time, line in journal(server.unit)))
    options = {name: f"--load-format={name}" for name in ("fastsafetensors", "instanttensor")}
    if kv_sizes:
        options["a stored KV size"] = f"--kv-cache-memory-bytes={float(kv_sizes[-1]) * 2**30:.0f}"
    else:
        show("a later start with a stored KV size", "not run: the engine logged none")
    for what, option in options.items():
        with server.running([*arguments, option]):
            _has_started(f"a later start with {what}", server)


def _has_started(what: str, server: Bare) -> bool:
    """Waits, and shows the phases or the log."""
    try:
        server.wait_for_line(READY)
    except RuntimeError as error:
        show(what, "failed")
        print(error, flush=True)
        return False
    show(what, f"{show_phases(server.unit):.1f} s")
    return True
