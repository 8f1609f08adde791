"""Keeps new requests from a host until it is resumed. Its routes and its release stay as they are."""

from __future__ import annotations

import contextlib

from .._base.errors import Refusal
from .._host import paths
from . import gateway
from .host import Host
from .store import ServiceStore

FORMAT = 1


def since(host: Host) -> str:
    """Says when, by whom and why, or nothing if the host is not drained."""
    if not host.disk.exists(paths.DRAINED):
        return ""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        told = host.disk.read_json(paths.DRAINED)
        return f"since {told['time']}, by {told['who']}" + (f": {told['reason']}" if told["reason"] else "")
    return f"as {paths.DRAINED} says"


def begin(store: ServiceStore, who: str, reason: str) -> None:
    host = store.host
    if not host.disk.exists(paths.DRAINED):
        told = {"format": FORMAT, "time": host.clock.stamp(), "who": who, "reason": reason}
        host.disk.write_json(paths.DRAINED, told)
    gateway.persist(host, store.current())
    gateway.turn_away(host, True)


def end(store: ServiceStore) -> None:
    """The mark goes last, so that a host which still turns clients away never looks as if it served."""
    host = store.host
    host.disk.write(paths.GATEWAY_SERVERS, gateway.servers_file(store.current()))
    gateway.turn_away(host, False)
    host.disk.remove(paths.DRAINED)


def require_possible(host: Host) -> None:
    if gateway.DRAINED not in host.disk.read(paths.GATEWAY_SETTINGS):
        remedy = "Run a pivot to the release that it serves, which updates them and restarts nothing."
        raise Refusal("The gateway's settings are from a version that could not drain.", remedy)


def requests_in_flight(store: ServiceStore) -> int:
    return store.host.network.connections_to(gateway.targets(store.current()).values())
