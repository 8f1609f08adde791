"""Holds the record against what really answers clients, and says which release the host is shown to serve."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

from .._base.errors import Refusal
from .._host import paths
from .._host.network import EVERY_ADDRESS
from .._spec.deployment import Deployment, label, units
from .._spec.record import Record
from . import gateway, unit
from .gateway import Route
from .host import Host
from .store import ServiceStore

STRANGER = "another program"


@dataclass(frozen=True)
class Seen:
    routes: frozenset[Route]  # where the gateway sends clients, now or after a reload
    running: Mapping[str, Route]  # our units that run or are starting, each with its port
    listening: frozenset[Route]
    texts: Mapping[str, str]  # of those units

    def holder(self, route: Route) -> str:
        """Who answers there, or will once it has started. Empty for nobody."""
        names = [name for name, own in self.running.items() if own == route]
        is_elsewhere = not route.address.startswith("127.")
        return names[0] if names else STRANGER if route in self.listening or is_elsewhere else ""

    def answers(self, deployment: Deployment | None) -> bool:
        replicas = _replicas(deployment)
        return bool(replicas) and all(self.running.get(name) == at and at in self.listening for name, at in replicas)

    def is_exactly(self, deployment: Deployment) -> bool:
        """Whether clients are sent to this deployment, and its units run as they were when it passed."""
        is_intact = all(self.texts.get(each.unit) == each.text for each in deployment.replicas)
        return is_intact and all(self.running[name] == at and at in self.routes for name, at in _replicas(deployment))


@dataclass(frozen=True)
class Verdict:
    record: Record
    # Set if clients are sent to something of which nothing shows that it passed, and no release can take them over.
    dispute: Refusal | None = None


def observe(host: Host, current: Deployment | None) -> Seen:
    servers = gateway.on_disk(host)
    with contextlib.suppress(Refusal):  # a gateway that does not run has only its files
        servers += gateway.in_memory(host)
    routes = frozenset(server.route for server in gateway.own(host, servers) if server.is_open)
    # A unit that was edited to listen on every address still answers on the gateway's.
    own = {route.port: route for route in routes}
    running = {
        name: own.get(at[1], Route(*at)) if at[0] == EVERY_ADDRESS else Route(*at)
        for name, at in unit.running(host, current).items()
    }
    listening = frozenset(at for at in {*routes, *running.values()} if host.network.is_listening(*at))
    return Seen(routes, running, listening, {name: unit.text_of(host, name) for name in running})


def judge(known: Record, seen: Seen) -> Verdict:
    current = known.current
    held = {(holder, route) for route in seen.routes if (holder := seen.holder(route))}
    unexplained = held - _replicas(current)
    if not unexplained or seen.answers(current):
        return Verdict(known)
    for earlier in known.history:
        if unexplained <= _replicas(earlier) and seen.is_exactly(earlier):
            return Verdict(known.with_current(earlier))
    return Verdict(known, _dispute(current, unexplained))


def weigh(store: ServiceStore) -> Verdict:
    known = store.load()
    return judge(known, observe(store.host, known.current))


def _replicas(deployment: Deployment | None) -> set[tuple[str, Route]]:
    return set(zip(units(deployment), gateway.targets(deployment).values()))


def _dispute(current: Deployment | None, unexplained: set[tuple[str, Route]]) -> Refusal:
    who = ", ".join(f"{holder} on {route}" for holder, route in sorted(unexplained))
    cause = (
        f"The gateway sends clients to {who}, but the host's record says that it serves {label(current)},"
        " and nothing shows what passed the gates. It was left as it is."
    )
    remedy = (
        f"Put the latest {paths.RECORD} back. Without one, run the remove playbook with --limit for this host,"
        " which ends its service, and then pivot again."
    )
    return Refusal(cause, remedy)
