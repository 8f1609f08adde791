"""The outage and the phases of a start on a real card, on the host that GPU_HOST names."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from lab import gpu_host
from lab.client import Poller
from lab.drive import wait_for
from lab.gpu_host import Bare, current, journal, shell, tunnel

from . import gpu_phases
from .bench_lab import require, show
from .gpu_lab import READY, arguments_of, borrowed_host, now, show_phases

OWN_SHARE = 5


def run() -> None:
    with borrowed_host():
        require(gpu_host.pivot("alone", {"enforce-eager": True}, vllm_pivot_bench={"concurrency": []}))
        with tunnel() as gateway:
            shell(f"cd {current()['release']['home']}; rm -rf .cache .triton .nv")
            cold = _pivot_in_place("pivot, nothing compiled yet", gateway, "cold")
            warm = _pivot_in_place("pivot, compile cache filled", gateway, "warm")
            with _plain_install(current()) as plain:
                _against_plain(plain, {"nothing compiled yet": cold, "compile cache filled": warm})


def _pivot_in_place(what: str, gateway: str, name: str) -> float:
    since = now()
    with Poller(gateway, pause=0.1) as client:
        require(gpu_host.pivot(name, {}, vllm_service_side_by_side=False))
    lines = shell(f"journalctl --identifier=modelops-vllm --since=@{since:.0f} --output=short-unix")
    head_start, stopping, starting = (
        float(re.findall(rf"^([\d.]+) .*: {step} ", lines, re.MULTILINE)[0])
        for step in ("importing vLLM while", "stopping", "starting")
    )
    engines = gpu_phases.split(journal(current()["replicas"][0]["unit"]), starting)
    ours = {"stop": starting - stopping, **gpu_phases.own_steps(lines, starting + sum(engines.values()))}
    print(f"    before the outage {stopping - head_start:.1f}; {gpu_phases.spelled(engines)}", flush=True)
    print(f"    the collection's: {gpu_phases.spelled(ours)}", flush=True)
    show(f"outage of a {what}", f"{client.outage:.1f} s")
    share = client.outage - sum(engines.values())
    show("  beyond the engine's start", f"{share:.1f} s", f"at most {OWN_SHARE} s", is_met=share <= OWN_SHARE)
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


def _against_plain(plain: Bare, pivots: Mapping[str, float]) -> None:
    deployment = current()
    release, unit = deployment["release"], deployment["replicas"][0]["unit"]
    with contextlib.ExitStack() as stack:
        direct = stack.enter_context(tunnel(plain.port))
        # Nobody asks during the stop, as after a pivot's drain: vLLM may wait for that request until it is killed.
        with Poller(direct, pause=0.1) as client:
            began = time.monotonic()
            stack.enter_context(plain.running(arguments_of(release), after=f"systemctl stop {unit}"))
            plain.wait_for_line(READY)
            wait_for(lambda: client.answers[-1].status == 200)
        outage = min(answer.time for answer in client.answers if answer.status == 200) - began
        show_phases(plain.unit)
        show("outage of a plain stop and first start", f"{outage:.1f} s")
        for what, seconds in pivots.items():
            show(f"pivot over plain, {what}", f"{seconds / outage:.0%}")
