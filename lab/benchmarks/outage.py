"""The outage that a polling client sees on real vLLM: a pivot against a bare stop and start, with warm caches."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Iterable
from statistics import median
from typing import Any

from lab.client import Poller, ask
from lab.drive import Run, gateway, record, shell, wait_for
from lab.hosts import Host

from .bench_lab import Fleet, fleet_of, show

ROUNDS = 3
ALLOWANCE = 3
SEEDS = itertools.count(1)


def run() -> None:
    with fleet_of(1) as fleet:
        fleet.pivot()
        (host,) = fleet.hosts
        rounds = [
            (_bare_restart(host), _pivot_in_place(fleet), _pivot_in_place(fleet, vllm_service_head_start_timeout=0))
            for _round in range(ROUNDS)
        ]
        bare, usual, without = zip(*rounds)
        show("bare stop, start and first answer", _listed(bare))
        for what, pivots, goal in (("pivot in place", usual, ALLOWANCE), ("the same without a head start", without, 0)):
            show(what, _listed(outage for outage, _gates in pivots))
            show("  of which the gates' requests", _listed(gates for _outage, gates in pivots))
            added = median(outage - gates - restart for restart, (outage, gates) in zip(bare, pivots))
            limit = f"at most {goal} s" if goal else ""
            show("  added by the collection, median", f"{added:.1f} s", limit, is_met=added <= goal)


def run_rollback() -> None:
    """The old release gets its head start only on a host with 8 cores or more."""
    with fleet_of(1) as fleet:
        fleet.pivot()
        for what, variables in (("with", {}), ("without", {"vllm_service_head_start_timeout": 0})):
            show(f"rollback {what} head starts", _listed(_rollback(fleet, **variables) for _round in range(2)))


def run_with_cards() -> None:
    """Scripted cards allow a switch side by side."""
    with fleet_of(1) as fleet:
        fleet.pivot()
        (host,) = fleet.hosts
        fleet.add_cards()
        with Poller(gateway(host), pause=0.5) as client:
            fleet.pivot()
        failed = sum(answer.status != 200 for answer in client.answers)
        show("side by side, failed requests", f"{failed} of {len(client.answers)}", "none", is_met=not failed)


def _listed(figures: Iterable[float]) -> str:
    return ", ".join(f"{seconds:.1f}" for seconds in figures) + " s"


def _bare_restart(host: Host) -> float:
    """Nobody asks during the stop, as after a pivot's drain: vLLM would wait for that request until it is killed."""
    (replica,) = record(host)["current"]["replicas"]
    direct = f"http://{host.address}:{replica['port']}"
    began = time.monotonic()
    shell(host, f"systemctl stop {replica['unit']}; systemctl start {replica['unit']}")
    wait_for(lambda: ask(direct).status == 200, 600)
    outage = time.monotonic() - began
    wait_for(lambda: ask(gateway(host)).status == 200)
    return outage


def _pivot_in_place(fleet: Fleet, **variables: Any) -> tuple[float, float]:
    """The outage, and the time in it that the gates spent waiting for the model."""
    (host,) = fleet.hosts
    with Poller(gateway(host), pause=0.1) as client:
        # Another release that starts exactly as fast.
        row: dict[str, Any] = fleet.pivot(vllm_pivot_extra_serve={"seed": next(SEEDS)}, **variables).hosts[host.name]
    smoke = sum(_seconds(row["gates"][gate]) for gate in ("smoke", "smoke again"))
    return client.outage, smoke + sum(point["warmup_s"] + point["duration_s"] for point in row["points"])


def _rollback(fleet: Fleet, **variables: Any) -> float:
    """From the verdict on random weights until the old release serves."""
    (host,) = fleet.hosts
    bad: dict[str, Any] = {"model": "smollm2-135m", "vllm_pivot_extra_serve": {"load-format": "dummy"}}
    if (outcome := Run("pivot", fleet.inventory, **bad, **variables).wait()).outcomes != ["rolled back"]:
        raise SystemExit(f"The pivot ended with {outcome!r}")
    return float(json.loads(shell(host, "cat /run/modelops-vllm/job.json"))["events"][-1]["seconds"])


def _seconds(checks: list[dict[str, Any]]) -> float:
    """Drift runs alone, and the other checks together."""
    latencies = {check["name"]: check["latency_s"] for check in checks}
    return float(latencies.pop("drift", 0) + max(latencies.values()))
