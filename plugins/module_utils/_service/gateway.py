"""Points HAProxy at a release. Routes change through its runtime API, so no connection is dropped by a reload."""

from __future__ import annotations

import contextlib
import csv
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from .._base.errors import Refusal
from .._host import paths
from .._host.haproxy import UNIT
from .._host.systemd import boot_link
from .._spec.deployment import Deployment
from .._spec.layout import MAX_REPLICAS
from .host import Host

BACKEND = "vllm"
# While this variable of HAProxy is 1, the gateway turns clients away, whatever its routes are.
DRAINED = "proc.drained"
SLOTS = [f"r{number}" for number in range(MAX_REPLICAS)]
SERVER = re.compile(r"^\s*server\s+(\S+)\s+(\S+):(\d+)([^#\n]*)", re.MULTILINE)
# For a reload or a restart to end.
PATIENCE = 10

T = TypeVar("T")


class Route(NamedTuple):
    address: str
    port: int

    def __str__(self) -> str:
        return f"{self.address}:{self.port}"


class Server(NamedTuple):
    name: str
    route: Route
    is_open: bool


def targets(deployment: Deployment | None) -> dict[str, Route]:
    if not deployment or deployment.release.is_worker:
        return {}
    return {slot: Route(deployment.release.address, each.port) for slot, each in zip(SLOTS, deployment.replicas)}


def servers_file(deployment: Deployment | None, *, is_drained: bool = False) -> str:
    """What HAProxy reads when it starts or reloads. It only ever names the committed release."""
    lines = ["# Written by modelops.vllm when a release is committed.", f"backend {BACKEND}", "    balance leastconn"]
    lines += [f"    use-server {slot} if {{ var(txn.replica) -m str {slot} }}" for slot in SLOTS]
    routes = targets(deployment)
    lines += [f"    server {slot} {routes.get(slot, '127.0.0.1:1 disabled')}" for slot in SLOTS]
    return "\n".join([*lines, *(["global", f"    set-var {DRAINED} int(1)"] if is_drained else [])]) + "\n"


def persist(host: Host, deployment: Deployment | None) -> None:
    host.disk.write(paths.GATEWAY_SERVERS, servers_file(deployment, is_drained=host.disk.exists(paths.DRAINED)))


def is_persisted(host: Host, deployment: Deployment | None) -> bool:
    return host.disk.read(paths.GATEWAY_SERVERS) == servers_file(deployment, is_drained=host.disk.exists(paths.DRAINED))


def on_disk(host: Host) -> list[Server]:
    return [
        Server(name, Route(address, int(port)), "disabled" not in options.split())
        for path in (paths.GATEWAY_SERVERS, paths.GATEWAY_SETTINGS)
        for name, address, port, options in SERVER.findall(host.disk.read(path))
    ]


def in_memory(host: Host, backend: str = "-1") -> list[Server]:
    """Of one backend, or of all."""
    reply = host.haproxy.ask(f"show stat {backend} 4 -1")
    if not reply:
        raise Refusal("The gateway hung up without an answer.", f"See `journalctl -u {UNIT}`.")
    servers = []
    for row in csv.DictReader(reply.splitlines()):
        address, _colon, port = row["addr"].rpartition(":")
        route = Route(address, int(port) if port.isdecimal() else 0)
        servers.append(Server(row["svname"], route, not row["status"].startswith("MAINT")))
    return servers


def in_memory_if_running(host: Host) -> list[Server]:
    """For a decision, which must not take a reload for a gateway without routes."""
    return _retry(host, lambda: in_memory(host) if is_running(host) else [])


def open_routes(host: Host) -> dict[str, Route] | None:
    """Where new requests go. None if the gateway does not answer."""
    with contextlib.suppress(Refusal):
        return {server.name: server.route for server in in_memory(host, BACKEND) if server.is_open}
    return None


def routes_to(host: Host, deployment: Deployment | None) -> bool:
    return open_routes(host) == targets(deployment)


def known_ports(host: Host) -> set[int]:
    """Every port to which it sends clients, or would after a reload or a slip of the hand."""
    return {server.route.port for server in [*on_disk(host), *in_memory_if_running(host)]}


def is_running(host: Host) -> bool:
    """Waits for a reload or a restart to end."""
    if host.systemd.is_foreign(UNIT):
        return False
    deadline = host.clock.monotonic() + PATIENCE
    while (state := host.systemd.state(UNIT)) in ("activating", "deactivating", "reloading"):
        if host.clock.monotonic() > deadline:
            break
        host.clock.sleep(0.1)
    return state in ("active", "reloading")


def route_to(host: Host, deployment: Deployment | None) -> None:
    """New requests go to this deployment, or get a 503. Those in flight stay where they are.

    Persist it first. A reload that has read the old file is then waited for, and any later one keeps these routes.
    """
    host.systemd.require_own([UNIT])
    _retry(host, lambda: _set_routes(host, deployment))


def close(host: Host) -> None:
    """Unlike `route_to`, it leaves a gateway alone that is not running: another unit may hold its port."""
    if is_running(host):
        route_to(host, None)


def set_variables(host: Host, numbers: Mapping[str, int]) -> None:
    # HAProxy 2.4 counts this as experimental.
    host.haproxy.ask(";".join(["experimental-mode on", *(f"set var {name} int({it})" for name, it in numbers.items())]))


def turns_away(host: Host) -> bool | None:
    """None if the gateway does not answer."""
    with contextlib.suppress(Refusal):
        return "value=<1>" in host.haproxy.ask(f"experimental-mode on;get var {DRAINED}")
    return None


def turn_away(host: Host, is_drained: bool) -> None:
    """Persist it first, as for `route_to`. A gateway that is not running will read it from there."""

    def apply() -> None:
        if is_running(host):
            set_variables(host, {DRAINED: int(is_drained)})
            if not (is_running(host) and turns_away(host) == is_drained):
                raise Refusal("The gateway did not take the order.", f"See `journalctl -u {UNIT}`.")

    _retry(host, apply)


def start_at_boot(host: Host) -> None:
    if not (host.starts_at_boot(UNIT) or host.systemd.is_foreign(UNIT)):
        host.systemd.systemctl("enable", UNIT)


def shut_down(host: Host) -> None:
    if not host.systemd.is_foreign(UNIT):
        host.systemd.stop([UNIT])
        host.disk.remove(boot_link(UNIT))


def _retry(host: Host, call: Callable[[], T]) -> T:
    deadline = host.clock.monotonic() + 2 * PATIENCE
    while True:
        try:
            return call()
        except Refusal:
            if host.clock.monotonic() > deadline:
                raise
            host.clock.sleep(0.2)


def _set_routes(host: Host, deployment: Deployment | None) -> None:
    if not is_running(host):
        host.systemd.systemctl("start", UNIT)
    if [server.name for server in in_memory(host, BACKEND)] != SLOTS:  # it has loaded an edited file
        host.systemd.systemctl("reload", UNIT)
    routes = targets(deployment)
    commands = [f"set server {BACKEND}/{slot} state maint" for slot in SLOTS if slot not in routes]
    for slot, (address, port) in routes.items():
        changes = (f"addr {address} port {port}", "state ready", "health up")
        commands += [f"set server {BACKEND}/{slot} {change}" for change in changes]
    said = host.haproxy.ask(";".join(commands))
    if not (is_running(host) and routes_to(host, deployment)):
        raise Refusal(f"The gateway did not take its new routes: {said.strip()}", f"See `journalctl -u {UNIT}`.")
