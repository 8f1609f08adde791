"""Points HAProxy at a release. Routes change through its runtime API, so no connection is dropped by a reload."""

from __future__ import annotations

import csv
import socket

from .. import _files
from .._errors import Refusal
from .._host import paths, systemd
from . import group
from .layout import MAX_REPLICAS
from .record import Deployment

UNIT = "vllm-gateway.service"
SLOTS = [f"r{number}" for number in range(MAX_REPLICAS)]


def _targets(deployment: Deployment | None) -> dict[str, tuple[str, int]]:
    if not deployment or group.is_worker(deployment):
        return {}
    address = deployment["release"]["address"]
    return {slot: (address, replica["port"]) for slot, replica in zip(SLOTS, deployment["replicas"])}


def servers_file(deployment: Deployment | None) -> str:
    """What HAProxy reads when it starts. It only ever names the committed release."""
    lines = ["# Written by modelops.vllm when a release is committed.", "backend vllm", "    balance leastconn"]
    lines += [f"    use-server {slot} if {{ var(txn.replica) -m str {slot} }}" for slot in SLOTS]
    targets = _targets(deployment)
    for slot in SLOTS:
        address, port = targets.get(slot, ("127.0.0.1", 1))
        lines.append(f"    server {slot} {address}:{port}" + ("" if slot in targets else " disabled"))
    return "\n".join(lines) + "\n"


def persist(deployment: Deployment | None) -> None:
    _files.write(paths.GATEWAY_SERVERS, servers_file(deployment))


def is_persisted(deployment: Deployment | None) -> bool:
    return _files.read_text(paths.GATEWAY_SERVERS) == servers_file(deployment)


def route_to(deployment: Deployment | None) -> None:
    """New requests go to this deployment, or get a 503. Those in flight stay where they are."""
    if not systemd.is_active(UNIT):
        systemd.systemctl("start", UNIT)
    targets = _targets(deployment)
    commands = [f"set server vllm/{slot} state maint" for slot in SLOTS if slot not in targets]
    for slot, (address, port) in targets.items():
        commands += [
            f"set server vllm/{slot} {change}" for change in (f"addr {address} port {port}", "state ready", "health up")
        ]
    said = _ask(";".join(commands))
    if not routes_to(deployment):
        raise Refusal(f"The gateway did not take its new routes: {said.strip()}", f"See `journalctl -u {UNIT}`.")


def close() -> None:
    """Unlike `route_to`, it leaves a gateway alone that is not running: another unit may hold its port."""
    if systemd.is_active(UNIT):
        route_to(None)


def start_at_boot() -> None:
    if not systemd.boot_link(UNIT).is_symlink():
        systemd.systemctl("enable", UNIT)


def shut_down() -> None:
    systemd.stop([UNIT])
    systemd.boot_link(UNIT).unlink(missing_ok=True)


def routes_to(deployment: Deployment | None) -> bool:
    try:
        rows = list(csv.DictReader(_ask("show stat vllm 4 -1").splitlines()))
    except Refusal:
        return False
    routes = {row["svname"]: row["addr"] for row in rows if not row["status"].startswith("MAINT")}
    return routes == {slot: f"{address}:{port}" for slot, (address, port) in _targets(deployment).items()}


def _ask(command: str) -> str:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(10)
            connection.connect(str(paths.GATEWAY_SOCKET))
            connection.sendall(command.encode() + b"\n")
            with connection.makefile() as reply:
                return reply.read()
    except OSError as error:
        raise Refusal(f"The gateway does not answer: {error}.", f"See `journalctl -u {UNIT}`.") from error
