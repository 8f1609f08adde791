"""The hosts that the benchmarks run on, and how a figure is printed."""

from __future__ import annotations

import contextlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.drive import Outcome, Run, lab, put
from lab.hosts import Host
from lab.places import CHECKOUT
from lab.wheels import STANDIN

FIRST_HOST, ROUTER_PORT = 101, 8079
ON_THE_STANDIN = {"vllm_pivot_default_engine": f"/srv/wheels/{STANDIN.name}", "vllm_host_compilers": False}


def require(outcome: Outcome) -> None:
    if outcome.status:
        raise SystemExit(f"A playbook failed with {outcome!r}")


@dataclass(frozen=True)
class Fleet:
    hosts: list[Host]
    inventory: Path

    def pivot(self, *options: str, **variables: Any) -> Outcome:
        outcome = Run("pivot", self.inventory, *options, **{"model": "smollm2-135m", **variables}).wait()
        require(outcome)
        return outcome

    def add_router(self) -> None:
        """On the first host."""
        groups = {**json.loads(self.inventory.read_text()), "vllm_router": {"hosts": {self.hosts[0].name: None}}}
        self.inventory.write_text(json.dumps(groups))
        require(Run("router", self.inventory, vllm_gateway_router_port=ROUTER_PORT).wait())

    def add_cards(self) -> None:
        for host in self.hosts:
            put(host, "/usr/local/bin/nvidia-smi", (CHECKOUT / "lab/nvidia_smi.py").read_text(), "755")


@contextlib.contextmanager
def fleet_of(count: int, variables: dict[str, Any] | None = None) -> Iterator[Fleet]:
    hosts = [Host(FIRST_HOST + number) for number in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "group_vars").symlink_to(CHECKOUT / "inventory/lab/group_vars")
        inventory = Path(folder, "hosts.json")
        inventory.write_text(json.dumps({"vllm": {"hosts": {host.name: variables for host in hosts}}}))
        lab("down", *hosts)
        try:
            lab("up", *hosts)
            yield Fleet(hosts, inventory)
        finally:
            lab("down", *hosts)


def show(what: str, figure: str, goal: str = "", *, is_met: bool = True) -> None:
    verdict = f"goal {goal}: {'met' if is_met else 'MISSED'}" if goal else ""
    print(f"  {what:<58}{figure:>22}  {verdict}".rstrip(), flush=True)
