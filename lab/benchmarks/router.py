"""What a router adds to a host's gateway, on the scripted server."""

from __future__ import annotations

from statistics import median

from lab.drive import GATEWAY_PORT

from .bench_lab import ON_THE_STANDIN, ROUTER_PORT, fleet_of, show
from .gateway import TOKEN_SECONDS, compare, round_trip


def run() -> None:
    """With two hosts, so that the router has to choose one for each request."""
    with fleet_of(2, ON_THE_STANDIN) as fleet:
        fleet.pivot(vllm_pivot_env={"STANDIN_TOKEN_SECONDS": TOKEN_SECONDS}, vllm_pivot_batches=[2])
        fleet.add_router()
        host, ports = fleet.hosts[0], (GATEWAY_PORT, ROUTER_PORT)
        compare(host, ports, "a router")
        for kilobytes in (400, 1000):
            trips = ([round_trip(host, port, "a" * 1000 * kilobytes) for port in ports] for _ in range(50))
            direct, through = map(median, zip(*trips))
            show(f"added to a body of {kilobytes} kB", f"{through - direct:.1f} ms")
