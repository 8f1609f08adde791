"""Looks at a host's records, units, routes and replicas, and at all else that a pivot keeps in line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._base import fs
from .._base.progress import some
from .._host import haproxy, paths
from .._service import (
    builds,
    confinement,
    drain,
    drift,
    evidence,
    gateway,
    gateway_settings,
    liveness,
    reconcile,
    standby,
    unit,
    unit_text,
)
from .._service.gateway_files import SCRIPTS
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, label, units
from .._spec.observed import Observed, Service
from .._spec.record import Record
from .._switch import jobs
from . import agent_units, setbacks


@dataclass(frozen=True)
class Question:
    """What the host cannot know by itself. Without it, the things that it names are not looked at."""

    stall_timeout: float = jobs.Timeouts.stall
    key_sha256: str = ""
    teams_sha256: str = ""
    certificate: Sequence[str] = ()  # the files from which the gateway's are copied
    tools: str = ""  # the tools environment's folder


def look(store: ServiceStore, question: Question) -> Observed:
    host, holder = store.host, store.host.lease.holder()
    stores = store.all()
    found = host.clock.together(partial(service, each, question) for each in stores)
    return Observed(
        services={each.service: it for each, it in zip(stores, found)},
        digests=digests(host, question),
        gateway=gateway_settings.protection(host, question.key_sha256, question.teams_sha256),
        locked_by=holder["owner"] if holder else None,
        switching=jobs.is_under_way(host),
        needs_migration=store.needs_migration(),
    )


def glance(store: ServiceStore) -> Observed:
    """Only the current releases and their packages. It asks no replica, so it never waits for one."""
    return Observed({each.service: _glance(each) for each in store.all()})


def _glance(store: ServiceStore) -> Service:
    current = evidence.weigh(store).record.current
    receipt = store.host.supplies.receipt(current.release) if current else None
    lock, pins = (receipt["lock"], receipt["pins"]) if receipt else (None, [])
    return Service(Record(current, (), None), label(current), lock=lock, pins=pins)


def service(store: ServiceStore, question: Question) -> Service:
    host, verdict = store.host, evidence.weigh(store)
    known, current = verdict.record, verdict.record.current
    astray = [str(verdict.dispute)] if verdict.dispute else [each.finding for each in reconcile.repairs(store, known)]
    drop_ins = (path for name in units(current) for path in host.disk.glob(paths.UNITS, f"{name}.d/*.conf"))
    receipt, sleeper = host.supplies.receipt(current.release) if current else None, standby.sleeper(host, known)
    return Service(
        record=known,
        serving="unknown" if verdict.dispute else label(current),
        urls=current.urls if current else [],
        units=liveness.health(host, current, question.stall_timeout) if current else {},
        routes=list(map(str, (gateway.open_routes(host) or {}).values())),
        drift=astray + drift.of(host, current) + (_file_drift(host, current) if current else []),
        overrides=[f"{path} overrides the unit" for path in drop_ins],
        dispute=str(verdict.dispute or ""),
        lock=receipt["lock"] if receipt else None,
        pins=receipt["pins"] if receipt else [],
        setbacks=setbacks.standing(store, known),
        drained=drain.since(host),
        asleep=label(sleeper) if sleeper else "",
        sleeping_units=sorted(set(unit.asleep(host)).intersection(unit.installed(host))),
        is_exposed=bool(current and confinement.open_ports(host, current)),
        has_old_units=bool(current and unit_text.rendered_again(host, current) != current),
        gone={**_rebuilt_since(host, known), **host.supplies.gone(known)},
    )


def digests(host: Host, question: Question) -> dict[str, str]:
    """The engine and the weights have digests of their own, in the record and the manifests, and show as drift."""

    def of(files: Sequence[Path], *states: Any) -> str:
        return fs.fingerprint([[fs.digest_of(host.disk.read_bytes(path) or b"") for path in files], states])[:16]

    copies = host.disk.glob(gateway_settings.CERTIFICATE.parent, f"{gateway_settings.CERTIFICATE.name}*")
    agent = [paths.AGENT, paths.GUARD, *(paths.UNITS / name for name in agent_units.NAMES)]
    tools = Path(question.tools or "/nonexistent")
    return {
        "gateway": of(
            [paths.GATEWAY_SETTINGS, *map(paths.GATEWAY_SETTINGS.with_name, SCRIPTS), paths.UNITS / haproxy.UNIT]
        ),
        "certificate": of([*copies, *map(Path, question.certificate)]),
        "agent": of(agent, agent_units.are_armed(host)),
        "tools": of([], host.disk.exists(tools / "bin/python"), list(map(str, host.disk.glob(tools, ".installed-*")))),
    }


def _rebuilt_since(host: Host, known: Record) -> dict[str, str]:
    """Earlier releases that differ from the current one only in a build that is gone. Any other can be gated anew."""
    alike = [each for each in known.history if known.current and each.release.is_alike(known.current.release)]
    return {
        each.id: f"the engine {each.release.engine['path']} no longer holds the build with which it passed"
        for each in alike
        if not builds.has_passed(host.supplies.build(each.release), each)
    }


def _file_drift(host: Host, current: Deployment) -> list[str]:
    """Quick enough for every look. Staging looks at all of the engine, and hashes the weights that changed."""
    release = current.release
    found = host.supplies.missing(release, hashing=False)
    if change := builds.change(host.supplies.build(release), current):
        found.append(f"{change}. It will not start again until a pivot has gated it")
    if current.build and not host.disk.exists(paths.GUARD):
        found.append(f"{paths.GUARD} is missing, so it cannot start again")
    if not release.is_worker:
        found += gateway_settings.drift(host)
    if edits := host.supplies.edits(release):
        found.append(f"{release.engine['path']} was changed after its install: {some(edits)}")
    return found
