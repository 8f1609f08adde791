"""The outage that a polling client sees on real vLLM: a pivot against a bare stop and start, with warm caches."""

from __future__ import annotations

import itertools
import time
from statistics import median
from typing import Any

from lab.client import Poller, ask
from lab.drive import gateway, record, shell, wait_for
from lab.hosts import Host

from .bench_lab import Fleet, fleet_of, show

ROUNDS = 5
ALLOWANCE = 3
SEEDS = itertools.count(1)


def run() -> None:
    with fleet_of(1) as fleet:
        fleet.pivot()
        (host,) = fleet.hosts
        rounds = [(_bare_restart(host), *_pivot_in_place(fleet)) for _round in range(ROUNDS)]
        for what, figures in zip(
            ("bare stop, start and first answer", "pivot in place", "of which the gates' requests"), zip(*rounds)
        ):
            show(what, ", ".join(f"{seconds:.1f}" for seconds in figures) + " s")
        added = median(pivot - bare - gates for bare, pivot, gates in rounds)
        show("added by the collection, median", f"{added:.1f} s", f"at most {ALLOWANCE} s", is_met=added <= ALLOWANCE)


def run_with_cards() -> None:
    """What scripted cards allow: a switch side by side, and a head start."""
    with fleet_of(1) as fleet:
        fleet.pivot()
        (host,) = fleet.hosts
        fleet.add_cards()
        with Poller(gateway(host), pause=0.5) as client:
            fleet.pivot()
        failed = sum(answer.status != 200 for answer in client.answers)
        show("side by side, failed requests", f"{failed} of {len(client.answers)}", "none", is_met=not failed)

        # A head start needs cards, so both arms have them.
        in_place = {"vllm_service_side_by_side": False}
        arms: dict[str, dict[str, Any]] = {
            "without": {**in_place, "vllm_service_head_start_timeout": 0},
            "with": in_place,
        }
        pairs = [[_pivot_in_place(fleet, **arm)[0] for arm in arms.values()] for _round in range(ROUNDS)]
        for what, figures in zip(arms, zip(*pairs)):
            show(f"pivot in place {what} a head start", ", ".join(f"{seconds:.1f}" for seconds in figures) + " s")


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


def _seconds(checks: list[dict[str, Any]]) -> float:
    """Drift runs alone, and the other checks together."""
    latencies = {check["name"]: check["latency_s"] for check in checks}
    return float(latencies.pop("drift", 0) + max(latencies.values()))
