"""A group's workers, as its head sees them during one run of its unit."""

from __future__ import annotations

from functools import partial
from typing import TypedDict

from .._base.checks import Check, check
from .._base.errors import Refusal
from .._service.host import Host
from .._spec.deployment import Deployment
from .._spec.group import Group
from .._switch.nodes import SingleNode

LAST_WORDS_SECONDS = 2


class WorkerState(TypedDict):
    epoch: str  # the run of the head's unit that it joined
    problem: str  # why it is no longer part of that run
    exposed: list[str]
    is_running: bool


def nodes_of(host: Host, deployment: Deployment) -> SingleNode:
    return WorkerMonitor(host, deployment, deployment.group) if deployment.group else SingleNode(host, deployment)


class WorkerMonitor(SingleNode):
    def __init__(self, host: Host, deployment: Deployment, group: Group) -> None:
        super().__init__(host, deployment)
        self.group = group
        self.unit = deployment.replicas[0].unit
        self.epoch = host.systemd.invocation(self.unit)
        self.states: dict[str, WorkerState | None] = {}
        self._heard = {node.name: host.clock.monotonic() for node in group.workers}

    def ask(self) -> None:
        clock = self.host.clock
        answers = clock.together(partial(self.host.nodes.ask, self.group, node) for node in self.group.workers)
        self.states = dict(zip(self._heard, answers))
        self._heard.update({name: clock.monotonic() for name, state in self.states.items() if state})

    @property
    def joined(self) -> dict[str, WorkerState]:
        return {name: state for name, state in self.states.items() if state and state["epoch"] == self.epoch}

    @property
    def problems(self) -> list[str]:
        return [f"On {name}: {state['problem']}" for name, state in self.joined.items() if state["problem"]]

    def silent_for(self, seconds: float) -> list[str]:
        now = self.host.clock.monotonic()
        return [name for name, heard in self._heard.items() if not self.states.get(name) and now >= heard + seconds]

    def require_alive(self, patience: float) -> None:
        self.ask()
        if self.problems:
            raise Refusal(" ".join(self.problems))
        if silent := self.silent_for(patience):
            remedy = f"See that it is up, runs vllm-node.service, and lets the head reach port {self.group.port + 1}."
            raise Refusal(f"The worker {silent[0]} has not answered for {patience:g} s.", remedy)

    def explain(self, failure: Refusal) -> Refusal:
        """The head's log shows only a lost connection when the cause is on a worker."""
        self.host.clock.sleep(LAST_WORDS_SECONDS)
        self.ask()
        return Refusal(" ".join([*self.problems, failure.cause]), failure.remedy)

    def check_listeners(self) -> Check:
        """Raises unless every worker is part of this run."""
        self.require_alive(0)
        if absent := [name for name in self.states if name not in self.joined]:
            raise Refusal(f"{', '.join(absent)} did not join the group.", "See `journalctl -u vllm-node` there.")
        head = self.group.own_node
        own = self.host.network.exposed(self.host.systemd.pids(self.unit), head.interface)
        exposed = {head.name: list(map(str, own)), **{name: state["exposed"] for name, state in self.joined.items()}}
        if not (found := [f"{name} listens on {', '.join(ports)}." for name, ports in exposed.items() if ports]):
            return check("listeners", "pass", f"All {len(exposed)} nodes listen only on loopback and their interface.")
        remedy = "Anyone who reaches that may run code there. Find the option behind it, or firewall it and waive this."
        return check("listeners", "warn" if self.group.may_listen_anywhere else "fail", " ".join(found), remedy)
