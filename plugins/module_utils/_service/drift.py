"""How a service's units and routes differ from its record, in ways that only a switch puts right."""

from __future__ import annotations

from .._spec.deployment import Deployment
from .._spec.group import NODE_UNIT
from . import confinement, gateway, unit
from .host import Host

EXPOSED = "where anyone may run code"


def of(host: Host, current: Deployment | None) -> list[str]:
    if not current:
        return []
    found, is_worker = [], current.release.is_worker
    for replica in current.replicas:
        if not unit.is_intact(host, replica):
            found.append(f"{replica.unit} was edited or removed")
        if not host.systemd.is_active(replica.unit):
            found.append(f"{replica.unit} is not running")
        if not (host.starts_at_boot(replica.unit) or is_worker):
            found.append(f"{replica.unit} does not start at boot")
    if current.group and not (host.systemd.is_active(NODE_UNIT) and host.starts_at_boot(NODE_UNIT)):
        found.append(f"{NODE_UNIT} is not running, or does not start at boot")
    found += [
        f"{name} runs, and is no part of it" for name in unit.strays(host, current) if host.systemd.is_active(name)
    ]
    if not (is_worker or gateway.open_routes(host)):
        found.append("the gateway does not route to it")
    return found + [f"the engine listens on {port}, {EXPOSED}" for port in confinement.open_ports(host, current)]
