"""Outage, throughput and the phases of a start on a real card, on the host that GPU_HOST names."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import median
from typing import Any

from lab import gpu_host
from lab.client import Poller, ask
from lab.drive import Outcome, wait_for
from lab.gpu_host import BARE_PORT, BARE_UNIT, GATEWAY_PORT, Bare, current, journal, shell, tunnel

from . import gpu_phases
from .bench_lab import show

SCENARIO = gpu_host.INVENTORY.parent
LOAD: dict[str, Any] = {"concurrency": [48], "input_len": 256, "output_len": 256, "rounds": 3}
ROUNDS = 5
READY = "Application startup complete"
KV_SIZE = re.compile(r"Available KV cache memory: ([\d.]+) GiB")


def run() -> None:
    if not os.environ.get("GPU_HOST"):
        raise SystemExit("Set GPU_HOST to a host with a card. docs/gpu.md says what is done to it.")
    state = gpu_host.module("vllm_host_info", tools=False)
    if state["record"]["current"] and state["record"]["current"]["release"]["name"] != "gpu-scenario":
        raise SystemExit(f"The host serves {state['serving']}, which this would stop. Remove that first.")
    try:
        _require(gpu_host.pivot("alone", {"enforce-eager": True}, vllm_pivot_bench={"concurrency": []}))
        with tunnel() as gateway:
            shell(f"cd {current()['release']['home']}; rm -rf .cache .triton .nv")
            cold = _pivot_in_place("pivot, nothing compiled yet", gateway, "cold")
            warm = _pivot_in_place("pivot, compile cache filled", gateway, "warm")
            deployment = current()
            with _plain_install(deployment) as plain:
                _against_plain(plain, gateway, {"nothing compiled yet": cold, "compile cache filled": warm})
        unit = deployment["replicas"][0]["unit"]
        kv_gib = float(KV_SIZE.findall("\n".join(line for _time, line in journal(unit)))[-1])
        listed = shlex.split(shell(f"systemctl show --value --property=Environment {unit}"))
        bare = replace(Bare.like(deployment), env=dict(each.split("=", 1) for each in listed))
        _require(gpu_host.play("remove"))
        _try_options(bare, deployment["release"], kv_gib)
    finally:
        gpu_host.play("remove")


def _require(outcome: Outcome) -> None:
    if outcome.status:
        raise SystemExit(f"A playbook failed with {outcome!r}")


def _now() -> float:
    return float(shell("date +%s.%N"))


def _pivot_in_place(what: str, gateway: str, name: str) -> float:
    since = _now()
    with Poller(gateway, pause=0.1) as client:
        _require(gpu_host.pivot(name, {}, vllm_service_side_by_side=False))
    steps = shell(f"journalctl -u vllm-switch --since=@{since:.0f} --output=short-unix")
    head_start, stopping, starting = (
        float(re.findall(rf"^([\d.]+) .*: {step} ", steps, re.MULTILINE)[0])
        for step in ("importing vLLM while", "stopping", "starting")
    )
    seconds = {"stop": starting - stopping, **gpu_phases.split(journal(current()["replicas"][0]["unit"]), starting)}
    seconds["gates and commit"] = client.outage - sum(seconds.values())
    print(f"    before the outage {stopping - head_start:.1f}; {gpu_phases.spelled(seconds)}", flush=True)
    show(f"outage of a {what}", f"{client.outage:.1f} s")
    return client.outage


@contextlib.contextmanager
def _plain_install(deployment: Mapping[str, Any]) -> Iterator[Bare]:
    """The same packages as `uv pip install` leaves them: without bytecode, and the user's to write to."""
    bare = Bare.like(deployment)
    folder = f"{bare.home}-plain"
    try:
        shell(f"""
            mkdir -p {folder}/engine {folder}/scratch
            tar --create --exclude=__pycache__ -C {bare.engine} . | tar --extract -C {folder}/engine
            sed -i '1s|^#!{bare.engine}/|#!{folder}/engine/|' {folder}/engine/bin/vllm
            chown -R {bare.user} {folder}
        """)
        yield replace(bare, engine=f"{folder}/engine", home=folder, env={**bare.env, "TMPDIR": f"{folder}/scratch"})
    finally:
        shell(f"rm -rf {folder}")


def _against_plain(plain: Bare, gateway: str, pivots: Mapping[str, float]) -> None:
    deployment = current()
    release, unit = deployment["release"], deployment["replicas"][0]["unit"]
    with contextlib.ExitStack() as stack:
        direct = stack.enter_context(tunnel(BARE_PORT))
        # Nobody asks during the stop, as after a pivot's drain: vLLM may wait for that request until it is killed.
        with Poller(direct, pause=0.1) as client:
            began = time.monotonic()
            stack.enter_context(plain.running(_arguments(release), after=f"systemctl stop {unit}"))
            Bare.wait_for_line(READY)
            wait_for(lambda: client.answers[-1].status == 200)
        outage = min(answer.time for answer in client.answers if answer.status == 200) - began
        _show_phases(BARE_UNIT)
        show("outage of a plain stop and first start", f"{outage:.1f} s")
        for what, seconds in pivots.items():
            show(f"pivot over plain, {what}", f"{seconds / outage:.0%}", "at most 50%", is_met=seconds <= outage / 2)

        shell(f"systemctl start {unit}")
        wait_for(lambda: ask(gateway).status == 200, 900)
        show("a second start, compile cache filled", f"{_show_phases(unit):.1f} s")
        own = deployment["replicas"][0]["port"]
        ports = {"through the collection": GATEWAY_PORT, "of its unit alone": own, "of the bare server": BARE_PORT}
        speeds: dict[int, list[float]] = {port: [] for port in ports.values()}
        for number in range(ROUNDS):
            for port in sorted(speeds, reverse=bool(number % 2)):
                speeds[port].append(_throughput(release, port))
    for what, port in ports.items():
        show(f"tok/s {what}", ", ".join(f"{speed:,.0f}" for speed in speeds[port]))
    share = median(speeds[GATEWAY_PORT]) / median(speeds[BARE_PORT])
    show("throughput over bare, medians", f"{share:.1%}", "at least 98%", is_met=share >= 0.98)


def _try_options(bare: Bare, release: Mapping[str, Any], kv_gib: float) -> None:
    """Each with the unit's variables and caches, so that it compares with the second start."""
    graphs = ["--cudagraph-capture-sizes", *(str(2**power) for power in range(10))]
    options = {
        "10 graph sizes, which compiles again": graphs,
        "a stored KV size": [f"--kv-cache-memory-bytes={kv_gib * 2**30:.0f}"],
        "load format fastsafetensors": ["--load-format=fastsafetensors"],
    }
    for what, arguments in options.items():
        with bare.running([*_arguments(release), *arguments]):
            try:
                Bare.wait_for_line(READY)
            except RuntimeError as error:
                print(f"  {what}: it did not start.\n{error}", flush=True)
                continue
            show(f"a start with {what}", f"{_show_phases(BARE_UNIT):.1f} s")
            if arguments is graphs:  # the others change nothing that outlasts the start
                show("its tok/s", ", ".join(f"{_throughput(release, BARE_PORT):,.0f}" for _round in range(2)))


def _arguments(release: Mapping[str, Any]) -> list[str]:
    return [release["snapshots"][0]["path"], *release["argv"]]


def _show_phases(unit: str) -> float:
    began = shell(f"journalctl UNIT={unit} --output=short-unix | grep Started | tail -1")
    seconds = gpu_phases.split(journal(unit), float(began.split()[0]))
    print(f"    {gpu_phases.spelled(seconds)}", flush=True)
    return sum(seconds.values())


def _throughput(release: Mapping[str, Any], port: int) -> float:
    """The load client runs on the host."""
    where = {"engine": release["engine"]["path"], "tokenizer": release["snapshots"][0]["path"]}
    (point,) = gpu_host.module("vllm_bench", url=f"http://127.0.0.1:{port}", **where, **LOAD)["points"]
    return float(point["tok_s"])
