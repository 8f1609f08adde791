"""What a router adds to a host's gateway, on the scripted server."""

from __future__ import annotations

from lab.drive import GATEWAY_PORT

from .bench_lab import ON_THE_STANDIN, ROUTER_PORT, fleet_of
from .gateway import TOKEN_SECONDS, compare


def run() -> None:
    """With two hosts, so that the router has to choose one for each request."""
    with fleet_of(2, ON_THE_STANDIN) as fleet:
        fleet.pivot(vllm_pivot_env={"STANDIN_TOKEN_SECONDS": TOKEN_SECONDS}, vllm_pivot_batches=[2])
        fleet.add_router()
        compare(fleet.hosts[0], (GATEWAY_PORT, ROUTER_PORT), "a router")
