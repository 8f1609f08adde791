"""Points HAProxy at a release. Routes change through its runtime API, so no connection is dropped by a reload."""

from __future__ import annotations

import contextlib
import csv
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from .._base.errors import Refusal
from .._host import paths
from .._host.haproxy import UNIT
from .._host.systemd import boot_link
from .._spec.deployment import Deployment
from .._spec.release import DEFAULT_SERVICE
from . import gateway_files as files
from .gateway_files import BACKEND, SLOTS, Route, targets
from .host import Host
from .store import ServiceStore

SERVER = re.compile(r"^\s*server\s+(\S+)\s+(\S+):(\d+)([^#\n]*)", re.MULTILINE)
# For a reload or a restart to end.
PATIENCE = 10
# A router polls twice a second, and takes a host out after two failures.
NOTICE, LAST_POLL = 2, 10

T = TypeVar("T")


class Server(NamedTuple):
    name: str
    route: Route
    is_open: bool
    backend: str


def persist(host: Host, deployment: Deployment | None, *, is_drained: bool | None = None) -> None:
    """Writes what HAProxy reads when it starts or reloads."""
    own = files.section(host.service, deployment, is_drained=host.is_drained if is_drained is None else is_drained)
    persist_names(host, deployment)
    host.disk.write(paths.GATEWAY_SERVERS, files.with_section(host.disk.read(paths.GATEWAY_SERVERS), host.service, own))


def persist_names(host: Host, deployment: Deployment | None) -> None:
    host.disk.write(paths.GATEWAY_NAMES, files.names_file(_names(host, deployment)))


def is_persisted(host: Host, deployment: Deployment | None) -> bool:
    own = files.sections(host.disk.read(paths.GATEWAY_SERVERS)).get(host.service, "")
    return own == files.section(host.service, deployment, is_drained=host.is_drained)


def has_names(host: Host, deployment: Deployment | None) -> bool:
    """Whether each model's name leads to its service, now and after a reload."""
    wanted = _names(host, deployment)
    if files.ANY_SERVICE not in wanted and not is_routable(host):  # such a gateway has no use for them
        return True
    with contextlib.suppress(Refusal):  # a gateway that does not run has only its files
        if wanted and _names_in_memory(host) != wanted:
            return False
    return host.disk.read(paths.GATEWAY_NAMES) == files.names_file(wanted)


def set_names(host: Host, deployment: Deployment | None) -> None:
    """One name at a time, so that no other service's is gone for a moment."""
    if paths.GATEWAY_NAMES.name not in host.disk.read(paths.GATEWAY_SETTINGS) or not is_running(host):
        return
    wanted, known = _names(host, deployment), _names_in_memory(host)
    commands = [
        f"del map {paths.GATEWAY_NAMES} {key}" for key in sorted(known.keys() - wanted, key=files.ANY_SERVICE.__ne__)
    ]
    changed = {key: value for key, value in wanted.items() if known.get(key) != value}
    commands += [
        f"{'set' if key in known else 'add'} map {paths.GATEWAY_NAMES} {key} {it}" for key, it in changed.items()
    ]
    for command in commands:
        host.haproxy.ask(command)
    if commands and _names_in_memory(host) != wanted:
        raise Refusal("The gateway did not take the models' names.", f"See `journalctl -u {UNIT}`.")


def on_disk(host: Host) -> list[Server]:
    sections = files.sections(host.disk.read(paths.GATEWAY_SERVERS))
    return [
        Server(name, Route(address, int(port)), "disabled" not in options.split(), files.backend(service))
        for service, text in (*sections.items(), (DEFAULT_SERVICE, host.disk.read(paths.GATEWAY_SETTINGS)))
        for name, address, port, options in SERVER.findall(text)
    ]


def in_memory(host: Host) -> list[Server]:
    reply = host.haproxy.ask("show stat -1 4 -1")
    if not reply:
        raise Refusal("The gateway hung up without an answer.", f"See `journalctl -u {UNIT}`.")
    servers = []
    for row in csv.DictReader(reply.splitlines()):
        address, _colon, port = row["addr"].rpartition(":")
        route = Route(address, int(port) if port.isdecimal() else 0)
        servers.append(Server(row["svname"], route, not row["status"].startswith("MAINT"), row["# pxname"]))
    return servers


def own(host: Host, servers: Iterable[Server]) -> list[Server]:
    """A backend that someone has added by hand counts as that of `default`."""
    name = files.backend(host.service)
    return [each for each in servers if name == (each.backend if each.backend.startswith(f"{BACKEND}-") else BACKEND)]


def in_memory_if_running(host: Host) -> list[Server]:
    """For a decision, which must not take a reload for a gateway without routes."""
    return _retry(host, lambda: in_memory(host) if is_running(host) else [])


def open_routes(host: Host) -> dict[str, Route] | None:
    """Where new requests go. None if the gateway does not answer."""
    with contextlib.suppress(Refusal):
        return {server.name: server.route for server in _slots(host) if server.is_open}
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


def is_routable(host: Host) -> bool:
    """Whether its settings have the route that routers poll."""
    return files.READY in host.disk.read(paths.GATEWAY_SETTINGS)


def withdraw(host: Host) -> None:
    """Before a close. If routers poll the gateway, it fails their route and goes on serving until they have noticed."""
    with contextlib.suppress(Refusal):
        now = int(host.clock.time())
        if open_routes(host) and _variable(host, "proc.polled") > now - LAST_POLL:
            set_variables(host, {"leaving": now + NOTICE + PATIENCE})
            host.clock.sleep(NOTICE)


def set_variables(host: Host, numbers: Mapping[str, int]) -> None:
    commands = [f"set var {files.variable(name, host.service)} int({it})" for name, it in numbers.items()]
    # HAProxy 2.4 counts this as experimental.
    host.haproxy.ask(";".join(["experimental-mode on", *commands]))


def turns_away(host: Host) -> bool | None:
    """None if the gateway does not answer."""
    with contextlib.suppress(Refusal):
        return _variable(host, files.variable("drained", host.service)) == 1
    return None


def turn_away(host: Host, is_drained: bool) -> None:
    """Persist it first, as for `route_to`. A gateway that is not running will read it from there."""

    def apply() -> None:
        if is_running(host):
            set_variables(host, {"drained": int(is_drained)})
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


def _variable(host: Host, name: str) -> int:
    found = re.search(r"value=<(\d+)>", host.haproxy.ask(f"experimental-mode on;get var {name}"))
    return int(found[1]) if found else 0


def _retry(host: Host, call: Callable[[], T]) -> T:
    deadline = host.clock.monotonic() + 2 * PATIENCE
    while True:
        try:
            return call()
        except Refusal:
            if host.clock.monotonic() > deadline:
                raise
            host.clock.sleep(0.2)


def _names(host: Host, deployment: Deployment | None) -> dict[str, str]:
    serving = filter(None, [deployment, *ServiceStore(host).neighbours()])
    return files.names(sorted((each.release for each in serving), key=lambda release: release.service))


def _names_in_memory(host: Host) -> dict[str, str]:
    return dict(re.findall(r"^0x\w+ (\S+) (\S+)$", host.haproxy.ask(f"show map {paths.GATEWAY_NAMES}"), re.MULTILINE))


def _slots(host: Host) -> list[Server]:
    return [server for server in in_memory(host) if server.backend == files.backend(host.service)]


def _set_routes(host: Host, deployment: Deployment | None) -> None:
    if not is_running(host):
        host.systemd.systemctl("start", UNIT)
    slots, backend = [server.name for server in _slots(host)], files.backend(host.service)
    if not (slots or deployment):
        return
    if slots != SLOTS:  # the service is new, or the gateway has loaded an edited file
        host.systemd.systemctl("reload", UNIT)
    routes = targets(deployment)
    commands = [f"set server {backend}/{slot} state maint" for slot in SLOTS if slot not in routes]
    for slot, (address, port) in routes.items():
        changes = (f"addr {address} port {port}", "state ready", "health up")
        commands += [f"set server {backend}/{slot} {change}" for change in changes]
    said = host.haproxy.ask(";".join(commands))
    if not (is_running(host) and routes_to(host, deployment)):
        raise Refusal(f"The gateway did not take its new routes: {said.strip()}", f"See `journalctl -u {UNIT}`.")
    if deployment:
        set_names(host, deployment)
        set_variables(host, {"leaving": 0})
