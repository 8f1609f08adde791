"""The rollback of a failed release on a real card: by a wake, and by a start."""

from __future__ import annotations

import re
from typing import Any

from lab import gpu_host
from lab.client import Poller
from lab.gpu_host import shell, tunnel

from .bench_lab import require, show
from .gpu_lab import borrowed_host, now

IN_PLACE = {"vllm_service_side_by_side": False}
STANDBY = {**IN_PLACE, "vllm_service_standby": True}
RANDOM_WEIGHTS = {"load-format": "dummy", "enforce-eager": True}


def run() -> None:
    with borrowed_host():
        require(first := gpu_host.pivot("good", {}, **STANDBY))
        for each in first.hosts[gpu_host.NAME]["gates"]["start"]:
            print(f"    {each['detail']}", flush=True)
        with tunnel() as gateway:
            woken = _rolled_back("waking", gateway, STANDBY)
            share = woken / _rolled_back("starting", gateway, IN_PLACE)
            show("  waking over that", f"{share:.1%}", "at most 10%", is_met=share <= 0.1)
            require(gpu_host.pivot("other", {"enforce-eager": True}, **STANDBY))
            show("the sleeper's and the other's MiB", _card_memory())
            with Poller(gateway, pause=0.1) as client:
                require(gpu_host.play("rollback", **STANDBY))
            show("outage of a switch to a sleeper, with all gates", f"{client.outage:.1f} s")


def _rolled_back(what: str, gateway: str, variables: dict[str, Any]) -> float:
    """From the verdict on the candidate until the old release has passed its smoke test and serves."""
    since = now()
    with Poller(gateway, pause=0.1) as client:
        outcome = gpu_host.pivot("bad", RANDOM_WEIGHTS, **variables)
    if outcome.outcomes != ["rolled back"] or "bad" in client.story:
        raise SystemExit(f"The client heard from {client.story}, and the pivot ended with {outcome!r}")
    lines = shell(f"journalctl -u vllm-switch --since=@{since:.0f} --output=short-unix")
    steps = [
        (float(time), text) for time, text in re.findall(r"^([\d.]+) \S+ modelops-vllm\S*: (.*)", lines, re.MULTILINE)
    ]
    began, ended = (next(time for time, text in steps if sign in text) for sign in ("restoring ", " is serving"))
    print("    " + "; ".join(f"{time - began:.1f} {text[:40]}" for time, text in steps if time <= ended), flush=True)
    show(f"rollback by {what}, and the whole outage", f"{ended - began:.1f}, {client.outage:.1f} s")
    return ended - began


def _card_memory() -> str:
    return ", ".join(str(each["memory_mib"]) for gpu in gpu_host.module("gpu_facts")["gpus"] for each in gpu["holders"])
