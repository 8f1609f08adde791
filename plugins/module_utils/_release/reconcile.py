"""Brings the record, the gateway and the boot links into line with the release that is shown to have passed.

No repair stops or starts an engine. A unit that is down or was edited is left to a switch, which has gates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .. import _files
from .._host import paths, systemd
from . import builds, evidence, gateway, record, unit
from .record import Deployment, Record


class Repair(NamedTuple):
    finding: str
    apply: Callable[[], object]


def repairs(known: Record) -> list[Repair]:
    """In the order in which to make them."""
    current, found = known["current"], []
    stored = record.stored()
    if known != (stored or record.empty()):
        finding = f"{paths.RECORD} is {'out of date or was edited' if stored else 'missing'}"
        found.append(Repair(finding, lambda: record.replace(known)))
    if (current or paths.GATEWAY_SERVERS.exists()) and not gateway.is_persisted(current):
        finding = f"{paths.GATEWAY_SERVERS} is missing, out of date or was edited"
        found.append(Repair(finding, lambda: gateway.persist(current)))
    # A closed gateway stays closed, since a failed rollback may have closed it.
    if (routes := gateway.open_routes()) and routes != gateway.targets(current):
        finding = f"the gateway routes to {', '.join(map(str, routes.values()))}, and not to {record.label(current)}"
        found.append(Repair(finding, lambda: gateway.route_to(current)))
    if strays := [name for name in unit.others(current) if systemd.boot_link(name).is_symlink()]:
        finding = f"{', '.join(strays)} starts at boot, and is no part of {record.label(current)}"
        found.append(Repair(finding, lambda: systemd.systemctl("disable", *strays)))
    if current and not unit.is_guarded(current):
        found.append(Repair("the check of its engine before a start is missing", lambda: unit.guard(current)))
    return found


def mend(*, dry_run: bool = False) -> list[str]:
    """What was wrong. The caller holds paths.MUTEX, and no switch is under way."""
    verdict = evidence.weigh()
    if verdict.dispute:
        raise verdict.dispute
    found = repairs(verdict.record)
    if not dry_run:
        for repair in found:
            repair.apply()
        if current := verdict.record["current"]:
            _complete(verdict.record, current)
    return [repair.finding for repair in found]


def to_restore(candidate: Deployment | None) -> Deployment | None:
    """The release that a restore is to bring back. In a dispute, only the candidate may be touched."""
    known, verdict = record.load(), evidence.weigh()
    if verdict.dispute:
        routed = set((gateway.open_routes() or {}).values())
        if routed.isdisjoint(gateway.targets(candidate).values()):
            unit.remove(record.units(candidate))
        raise verdict.dispute
    # If the copy agrees with the record, an earlier release that still answers means a commit that is to be finished.
    if verdict.record == known or record.is_confirmed(known):
        return known["current"]
    record.replace(verdict.record)
    return verdict.record["current"]


def _complete(known: Record, current: Deployment) -> None:
    """Adds what a stored record may lack: its copy, and the digest that the engine's guard needs."""
    if "build" not in current and paths.GUARD.exists():
        current = builds.with_digest(current)
        record.save({**known, "current": current})
        unit.guard(current)
    else:
        _files.write_json(paths.RECORD_COPY, known)
