"""How long a pivot takes when there is nothing to do, for one host and for ten."""

from __future__ import annotations

import time
from statistics import median

from .bench_lab import ON_THE_STANDIN, Fleet, fleet_of, show

ROUNDS = 3


def run() -> None:
    with fleet_of(10, ON_THE_STANDIN) as fleet:
        fleet.pivot()
        one = median(_unchanged(fleet, "--limit", fleet.hosts[0].name) for _ in range(ROUNDS))
        show("unchanged pivot, one host, median", f"{one:.1f} s", "under 20 s", is_met=one < 20)
        ten = _unchanged(fleet)
        show("ten hosts, on the controller's own cores", f"{ten:.1f} s, {ten / one:.1f} times")


def _unchanged(fleet: Fleet, *options: str) -> float:
    began = time.monotonic()
    outcome = fleet.pivot(*options)
    if set(outcome.outcomes) != {"unchanged"}:
        raise SystemExit(f"The pivot had something to do: {outcome!r}")
    return time.monotonic() - began
