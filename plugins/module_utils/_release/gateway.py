"""Points HAProxy at a release. Routes change through its runtime API, so no connection is dropped by a reload."""

from __future__ import annotations

import contextlib
import csv
import re
import socket
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from .. import _files
from .._errors import Refusal
from .._host import paths, systemd
from . import group
from .layout import MAX_REPLICAS
from .record import Deployment

UNIT = "vllm-gateway.service"
BACKEND = "vllm"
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
    if not deployment or group.is_worker(deployment):
        return {}
    address = deployment["release"]["address"]
    return {slot: Route(address, replica["port"]) for slot, replica in zip(SLOTS, deployment["replicas"])}


def servers_file(deployment: Deployment | None) -> str:
    """What HAProxy reads when it starts or reloads. It only ever names the committed release."""
    lines = ["# Written by modelops.vllm when a release is committed.", f"backend {BACKEND}", "    balance leastconn"]
    lines += [f"    use-server {slot} if {{ var(txn.replica) -m str {slot} }}" for slot in SLOTS]
    routes = targets(deployment)
    lines += [f"    server {slot} {routes.get(slot, '127.0.0.1:1 disabled')}" for slot in SLOTS]
    return "\n".join(lines) + "\n"


def persist(deployment: Deployment | None) -> None:
    _files.write(paths.GATEWAY_SERVERS, servers_file(deployment))


def is_persisted(deployment: Deployment | None) -> bool:
    return _files.read_text(paths.GATEWAY_SERVERS) == servers_file(deployment)


def on_disk() -> list[Server]:
    return [
        Server(name, Route(address, int(port)), "disabled" not in options.split())
        for path in (paths.GATEWAY_SERVERS, paths.GATEWAY_SETTINGS)
        for name, address, port, options in SERVER.findall(_files.read_text(path))
    ]


def in_memory(backend: str = "-1") -> list[Server]:
    """Of one backend, or of all."""
    reply = _ask(f"show stat {backend} 4 -1")
    if not reply:
        raise Refusal("The gateway hung up without an answer.", f"See `journalctl -u {UNIT}`.")
    servers = []
    for row in csv.DictReader(reply.splitlines()):
        address, _colon, port = row["addr"].rpartition(":")
        route = Route(address, int(port) if port.isdecimal() else 0)
        servers.append(Server(row["svname"], route, not row["status"].startswith("MAINT")))
    return servers


def in_memory_if_running() -> list[Server]:
    """For a decision, which must not take a reload for a gateway without routes."""
    return _patiently(lambda: in_memory() if is_running() else [])


def open_routes() -> dict[str, Route] | None:
    """Where new requests go. None if the gateway does not answer."""
    with contextlib.suppress(Refusal):
        return {server.name: server.route for server in in_memory(BACKEND) if server.is_open}
    return None


def routes_to(deployment: Deployment | None) -> bool:
    return open_routes() == targets(deployment)


def known_ports() -> set[int]:
    """Every port to which it sends clients, or would after a reload or a slip of the hand."""
    return {server.route.port for server in [*on_disk(), *in_memory_if_running()]}


def is_running() -> bool:
    """Waits for a reload or a restart to end."""
    deadline = time.monotonic() + PATIENCE
    while (state := systemd.show(UNIT, "ActiveState")["ActiveState"]) in ("activating", "deactivating", "reloading"):
        if time.monotonic() > deadline:
            break
        time.sleep(0.1)
    return state in ("active", "reloading")


def route_to(deployment: Deployment | None) -> None:
    """New requests go to this deployment, or get a 503. Those in flight stay where they are.

    Persist it first. A reload that has read the old file is then waited for, and any later one keeps these routes.
    """
    _patiently(lambda: _set_routes(deployment))


def _patiently(call: Callable[[], T]) -> T:
    deadline = time.monotonic() + 2 * PATIENCE
    while True:
        try:
            return call()
        except Refusal:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _set_routes(deployment: Deployment | None) -> None:
    if not is_running():
        systemd.systemctl("start", UNIT)
    if [server.name for server in in_memory(BACKEND)] != SLOTS:  # it has loaded an edited file
        systemd.systemctl("reload", UNIT)
    routes = targets(deployment)
    commands = [f"set server {BACKEND}/{slot} state maint" for slot in SLOTS if slot not in routes]
    for slot, (address, port) in routes.items():
        changes = (f"addr {address} port {port}", "state ready", "health up")
        commands += [f"set server {BACKEND}/{slot} {change}" for change in changes]
    said = _ask(";".join(commands))
    if not (is_running() and routes_to(deployment)):
        raise Refusal(f"The gateway did not take its new routes: {said.strip()}", f"See `journalctl -u {UNIT}`.")


def close() -> None:
    """Unlike `route_to`, it leaves a gateway alone that is not running: another unit may hold its port."""
    if is_running():
        route_to(None)


def start_at_boot() -> None:
    if not systemd.boot_link(UNIT).is_symlink():
        systemd.systemctl("enable", UNIT)


def shut_down() -> None:
    systemd.stop([UNIT])
    systemd.boot_link(UNIT).unlink(missing_ok=True)


def _ask(command: str) -> str:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(10)
            connection.connect(str(paths.GATEWAY_SOCKET))
            connection.sendall(command.encode() + b"\n")
            with connection.makefile() as reply:
                return reply.read()
    except OSError as error:
        remedy = f"See `journalctl -u {UNIT}`, and run `systemctl restart {UNIT}`."
        raise Refusal(f"The gateway does not answer: {error}.", remedy) from error
