"""Drift and decode on a card: with vLLM's own FP8, and the survey of layers that takes a CPU an hour."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from lab import beside, gpu_host
from lab.gpu_host import Bare, shell
from plugins.module_utils._gates.endpoint import Endpoint
from plugins.module_utils._gates.smoke import suite
from plugins.module_utils._gates.smoke.plan import Plan

from . import drift
from .bench_lab import require, show
from .gpu_lab import READY, borrowed_host
from .local import REPEATS
from .smoke import NGRAM

DAMAGED = "/srv/damaged"
EAGER = "--enforce-eager"
SERVERS = {
    "eager": [EAGER],
    "compiled": [],
    "damaged in layer 22": [EAGER],
    "with an FP8 KV cache": [EAGER, "--kv-cache-dtype=fp8"],
    "with ngram speculation": [EAGER, NGRAM],
    "with a fault only in decoding": [EAGER, beside.DECODING_FAULT],
}
# With a fixed cache, they can start on one card at the same time.
COMMON = ["--quantization=fp8", "--served-model-name=default", "--max-model-len=2048", "--max-num-seqs=32"]
COMMON += ["--kv-cache-memory-bytes=1000000000", "--gpu-memory-utilization=0.05"]


def run() -> None:
    with borrowed_host():
        require(gpu_host.pivot("drift", {"enforce-eager": True}))
        measure(gpu_host.current())


def measure(current: Mapping[str, Any]) -> None:
    bare, model = Bare.like(current), current["release"]["snapshots"][0]["path"]
    bare = replace(bare, env={**bare.env, "PYTHONPATH": f"{bare.env['PYTHONPATH']}:{beside.FAULTS}"})
    shell(beside.PLANT_FAULTS + shlex.join(["python3", "-c", beside.DAMAGE, model, DAMAGED, "22"]))
    servers = {name: replace(bare, port=bare.port + number) for number, name in enumerate(SERVERS)}
    with contextlib.ExitStack() as stack:
        stack.callback(shell, f"rm -r {DAMAGED} {beside.FAULTS}")
        for name, server in servers.items():
            stack.enter_context(server.running([DAMAGED if "damaged" in name else model, *COMMON, *SERVERS[name]]))
        with ThreadPoolExecutor() as pool:
            survey = pool.submit(drift.survey, shell, current["release"])
            started = {name: pool.submit(server.wait_for_line, READY) for name, server in servers.items()}
            survey.result()
        reference = None
        for name, server in servers.items():
            if error := started[name].exception():
                print(f"  FP8, {name}: it did not start. {str(error)[-1500:]}", flush=True)
                continue
            endpoint = Endpoint(stack.enter_context(gpu_host.tunnel(server.port)))
            reference = reference or suite.run(endpoint, Plan(["drift"]))["reference"]
            rounds = [
                suite.run(endpoint, Plan(["decode", "drift"], reference=reference))["checks"] for _ in range(REPEATS)
            ]
            for checks in zip(*rounds):
                passed, worst = (
                    sum(each["status"] == "pass" for each in checks),
                    max(checks, key=lambda each: each.get("loss", 0)),
                )
                show(f"FP8, {name}: {worst['name']} passed", f"{passed} of {REPEATS}")
                print(f"    at worst, in {worst['latency_s']:.2f} s: {worst['detail']}", flush=True)
