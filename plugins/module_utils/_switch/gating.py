"""Takes a started candidate through its gates. This is outage, so it waits for no controller."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._base.checks import Check, check, failure_message
from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._gates.bench import request
from .._spec.deployment import Deployment
from .gates import Gates
from .jobs import Orders
from .verdict import Verdict


def run(gates: Gates, candidate: Deployment, orders: Orders, neighbours: Sequence[str], emit: Emit) -> Verdict:
    """It ends at the first gate that fails. `neighbours` are the servers whose clients may slow the bench."""
    found: dict[str, list[Check]] = {}

    def gate(phase: Phase, text: str, work: Callable[[], Mapping[str, Any]]) -> Mapping[str, Any]:
        if any(map(failure_message, found.values())):
            return {}
        emit(phase, text)
        result = _attempt(work)
        found[phase.value] = result["checks"]
        return result

    release, first = candidate.release, candidate.urls[0]
    load = {**request.as_gate(release, first, candidate.replicas[0].gpus, orders.baseline), "neighbours": neighbours}
    smoke = gate(Phase.SMOKE, "smoke-testing it", lambda: gates.smoke(candidate.urls, orders.smoke))
    bench = gate(Phase.BENCH, "benchmarking it", lambda: gates.bench(load))
    if release.bench.get("concurrency"):
        # Some corruption shows only after load. A first release is compared with itself before that load.
        again = {"reference": smoke.get("reference"), **orders.smoke, "brief": True}
        gate(Phase.SMOKE_AGAIN, "smoke-testing it again", lambda: gates.smoke([first], again))
    return Verdict(found, bench.get("points", []), smoke.get("reference"))


def _attempt(work: Callable[[], Mapping[str, Any]]) -> Mapping[str, Any]:
    try:
        return work()
    except (Refusal, OSError) as error:
        refusal = Refusal.from_os_error(error) if isinstance(error, OSError) else error
        return {"checks": [check("task", "fail", refusal.cause, refusal.remedy)]}
