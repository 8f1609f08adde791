"""Brings the record, the gateway and the boot links into line with the release that is shown to have passed.

No repair stops or starts an engine. A unit that is down or was edited is left to a switch, which has gates.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from .._base.errors import Refusal
from .._host import paths
from .._spec.deployment import Deployment, label, units
from .._spec.record import EMPTY, Record
from . import builds, evidence, gateway, unit
from .host import Host
from .store import ServiceStore


class Repair(NamedTuple):
    finding: str
    apply: Callable[[], object]


def repairs(store: ServiceStore, known: Record) -> list[Repair]:
    """In the order in which to make them."""
    host, current, stored, found = store.host, known.current, store.stored(), []
    if known != (stored or EMPTY):
        finding = f"{paths.RECORD} is {'out of date or was edited' if stored else 'missing'}"
        found.append(Repair(finding, lambda: store.correct(known)))
    if (current or host.disk.exists(paths.GATEWAY_SERVERS)) and not gateway.is_persisted(host, current):
        finding = f"{paths.GATEWAY_SERVERS} is missing, out of date or was edited"
        found.append(Repair(finding, lambda: gateway.persist(host, current)))
    if current and not gateway.has_names(host, current):
        found.append(Repair("the gateway's names of models are missing or out of date", lambda: _rename(host, current)))
    # A closed gateway stays closed, since a failed rollback may have closed it.
    if (routes := gateway.open_routes(host)) and routes != gateway.targets(current):
        finding = f"the gateway routes to {', '.join(map(str, routes.values()))}, and not to {label(current)}"
        found.append(Repair(finding, lambda: gateway.route_to(host, current)))
    if gateway.turns_away(host) not in (None, is_drained := host.is_drained):
        finding = (
            "the gateway lets clients in, although it is drained" if is_drained else "the gateway is still drained"
        )
        found.append(Repair(finding, lambda: gateway.turn_away(host, is_drained)))
    if strays := [name for name in unit.others(host, current) if host.starts_at_boot(name)]:
        finding = f"{', '.join(strays)} starts at boot, and is no part of {label(current)}"
        found.append(Repair(finding, lambda: host.systemd.systemctl("disable", *strays)))
    if current and not unit.is_guarded(host, current):
        found.append(Repair("the check of its engine before a start is missing", lambda: unit.guard(host, current)))
    return found


def mend(store: ServiceStore, *, dry_run: bool = False) -> list[str]:
    """What was wrong. The caller holds the host's mutex, and no switch is under way."""
    verdict = evidence.weigh(store)
    if verdict.dispute:
        raise verdict.dispute
    found = repairs(store, verdict.record)
    if not dry_run:
        for repair in found:
            repair.apply()
        _complete(store, verdict.record)
    return [repair.finding for repair in found]


def mend_all(store: ServiceStore, *, dry_run: bool = False) -> list[str]:
    """The neighbours too, since a reload of the gateway must find their routes on disk. A dispute stops no other."""
    found = mend(store, dry_run=dry_run)
    for each in store.all():
        with contextlib.suppress(Refusal):
            found += mend(each, dry_run=dry_run) if each.service != store.service else []
    return list(dict.fromkeys(found))


def to_restore(store: ServiceStore, candidate: Deployment | None) -> Deployment | None:
    """The release that a restore is to bring back. In a dispute, only the candidate may be touched."""
    known, verdict = store.load(), evidence.weigh(store)
    if verdict.dispute:
        routed = set((gateway.open_routes(store.host) or {}).values())
        if routed.isdisjoint(gateway.targets(candidate).values()):
            unit.remove(store.host, units(candidate))
        raise verdict.dispute
    # If the copy agrees with the record, an earlier release that still answers means a commit that is to be finished.
    if verdict.record == known or store.is_confirmed(known):
        return known.current
    store.correct(verdict.record)
    return verdict.record.current


def _complete(store: ServiceStore, known: Record) -> None:
    """Adds what a stored record may lack: today's format, its copy, and the digest that the engine's guard needs."""
    current = known.current
    if current and not current.build and store.host.disk.exists(paths.GUARD):
        current = builds.with_digest(store.host, current)
        store.save(replace(known, current=current))
        unit.guard(store.host, current)
    elif known != EMPTY:
        store.save(known)


def _rename(host: Host, current: Deployment) -> None:
    gateway.persist(host, current)
    gateway.set_names(host, current)
