"""A group's workers, as its head sees them during one run of its unit."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from .._checks import Check, check
from .._errors import Refusal
from .._host import network, processes, systemd
from . import group, wire
from .record import Deployment


class WorkerState(TypedDict):
    epoch: str  # the run of the head's unit that it joined
    problem: str  # why it is no longer part of that run
    exposed: list[str]
    is_running: bool


class Crew:
    def __init__(self, deployment: Deployment) -> None:
        self.group = deployment["release"]["group"]
        self.unit = deployment["replicas"][0]["unit"]
        self.epoch = systemd.invocation(self.unit)
        self.workers = self.group["nodes"][1:]
        self.states: dict[str, WorkerState | None] = {}
        self._heard = {node["name"]: time.monotonic() for node in self.workers}

    def call(self) -> None:
        with ThreadPoolExecutor(len(self.workers)) as pool:
            self.states = dict(zip(self._heard, pool.map(lambda node: wire.ask(self.group, node), self.workers)))
        self._heard.update({name: time.monotonic() for name, state in self.states.items() if state})

    @property
    def joined(self) -> dict[str, WorkerState]:
        return {name: state for name, state in self.states.items() if state and state["epoch"] == self.epoch}

    @property
    def problems(self) -> list[str]:
        return [f"On {name}: {state['problem']}" for name, state in self.joined.items() if state["problem"]]

    def silent_for(self, seconds: float) -> list[str]:
        now = time.monotonic()
        return [name for name, heard in self._heard.items() if not self.states.get(name) and now >= heard + seconds]

    def require_alive(self, patience: float) -> None:
        self.call()
        if self.problems:
            raise Refusal(" ".join(self.problems))
        if silent := self.silent_for(patience):
            remedy = (
                f"See that it is up, runs vllm-node.service, and lets the head reach port {self.group['port'] + 1}."
            )
            raise Refusal(f"The worker {silent[0]} has not answered for {patience:g} s.", remedy)

    def check_listeners(self) -> Check:
        """Raises unless every worker is part of this run."""
        self.require_alive(0)
        if absent := [name for name in self.states if name not in self.joined]:
            raise Refusal(f"{', '.join(absent)} did not join the group.", "See `journalctl -u vllm-node` there.")
        head = group.own_node(self.group)
        exposed = {head["name"]: network.exposed(processes.of_unit(self.unit), head["interface"])}
        exposed.update({name: state["exposed"] for name, state in self.joined.items()})
        if not (found := [f"{name} listens on {', '.join(ports)}." for name, ports in exposed.items() if ports]):
            return check("listeners", "pass", f"All {len(exposed)} nodes listen only on loopback and their interface.")
        remedy = "Anyone who reaches that may run code there. Find the option behind it, or firewall it and waive this."
        return check("listeners", "warn" if self.group["may_listen_anywhere"] else "fail", " ".join(found), remedy)
