"""Keeps new requests from a service until it is resumed. Its routes and its release stay as they are."""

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
    if not host.is_drained:
        return ""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        told = host.disk.read_json(host.drain_mark)
        return f"since {told['time']}, by {told['who']}" + (f": {told['reason']}" if told["reason"] else "")
    return f"as {host.drain_mark} says"


def begin(store: ServiceStore, who: str, reason: str) -> None:
    host = store.host
    if not host.is_drained:
        told = {"format": FORMAT, "time": host.clock.stamp(), "who": who, "reason": reason}
        host.disk.write_json(host.drain_mark, told)
    gateway.persist(host, store.current())
    gateway.turn_away(host, True)


def inherit(store: ServiceStore) -> None:
    """A service that joins a host on which all others are drained must not be the one that lets clients in."""
    others = [store.host.of(each.release.service) for each in store.neighbours()]
    if others and all(each.is_drained for each in others):
        store.host.disk.write(store.host.drain_mark, store.host.disk.read(others[0].drain_mark))
        gateway.persist(store.host, None)
        gateway.turn_away(store.host, True)


def end(store: ServiceStore) -> None:
    """The mark goes last, so that a host which still turns clients away never looks as if it served."""
    host = store.host
    gateway.persist(host, store.current(), is_drained=False)
    gateway.turn_away(host, False)
    host.disk.remove(host.drain_mark)


def require_possible(host: Host) -> None:
    if "proc.drained" not in host.disk.read(paths.GATEWAY_SETTINGS):
        remedy = "Run a pivot to the release that it serves, which updates them and restarts nothing."
        raise Refusal("The gateway's settings are from a version that could not drain.", remedy)


def requests_in_flight(store: ServiceStore) -> int:
    return store.host.network.connections_to(gateway.targets(store.current()).values())
