"""What a host serves, and how that differs from its record."""

from __future__ import annotations

import contextlib
import platform
from pathlib import Path
from typing import Any

from .._engine import environment, integrity
from .._errors import Refusal
from .._host import paths, systemd
from .._hub.ledger import UNPROVED
from .._hub.store import Store
from .._progress import some
from . import builds, enrolment, evidence, gateway, gateway_settings, group, jobs, lease, reconcile, record, unit
from .record import Deployment


def drift(current: Deployment | None) -> list[str]:
    """What only a switch puts right."""
    if not current:
        return []
    found = []
    for replica in current["replicas"]:
        name = replica["unit"]
        if not unit.is_intact(replica):
            found.append(f"{name} was edited or removed")
        if not systemd.is_active(name):
            found.append(f"{name} is not running")
        if not (systemd.boot_link(name).is_symlink() or group.is_worker(current)):
            found.append(f"{name} does not start at boot")
    if group.of(current) and not (systemd.is_active(enrolment.UNIT) and systemd.boot_link(enrolment.UNIT).is_symlink()):
        found.append(f"{enrolment.UNIT} is not running, or does not start at boot")
    found += [f"{name} runs, and is no part of it" for name in unit.others(current) if systemd.is_active(name)]
    if not (group.is_worker(current) or gateway.open_routes()):
        found.append("the gateway does not route to it")
    return found


def missing_files(deployment: Deployment, *, hashing: bool = True) -> list[str]:
    """What keeps a release from starting. Its snapshots are compared with their manifests, without the Hub."""
    release = deployment["release"]
    command = Path(release["engine"]["path"], "bin/vllm")
    found = [] if command.exists() else [f"{command} is missing"]
    for snapshot in release["snapshots"]:
        folder = Path(snapshot["path"])
        store = Store(folder.parent.parent)
        manifest, ledger = store.manifest(snapshot["commit"]), store.ledger()
        if not (folder / "config.json").exists():
            found.append(f"{folder}/config.json is missing")
            continue
        faults = {name: ledger.glance(folder / name, manifest.files[name]) for name in manifest.selected}
        for name, fault in faults.items():
            if hashing and fault == UNPROVED:
                faults[name] = ledger.examine(folder / name, manifest.files[name])
        if damaged := [f"{name} ({fault})" for name, fault in faults.items() if fault]:
            found.append(f"{folder} differs from its manifest in {some(damaged)}")
    return found


def _file_drift(current: Deployment) -> list[str]:
    """Quick enough for every survey. A pivot looks at all of the engine, and hashes the weights that changed."""
    found, engine = missing_files(current, hashing=False), Path(current["release"]["engine"]["path"])
    if change := builds.change(current):
        found.append(f"{change}. It will not start again until a pivot has gated it")
    if "build" in current and not paths.GUARD.exists():
        found.append(f"{paths.GUARD} is missing, so it cannot start again")
    if not group.is_worker(current):
        found += gateway_settings.drift()
    with contextlib.suppress(Refusal):
        if environment.receipt(engine) and (edits := integrity.edits(engine, only_vllm=True)):
            found.append(f"{engine} was changed after its install: {some(edits)}")
    return found


def report() -> dict[str, Any]:
    verdict, is_switching = evidence.weigh(), jobs.is_under_way()
    known, holder = verdict.record, lease.live()
    current = known["current"]
    astray = [str(verdict.dispute)] if verdict.dispute else [each.finding for each in reconcile.repairs(known)]
    # A pivot does not undo these, so they are reported here and do not count in `drift`.
    drop_ins = [
        f"{path} overrides the unit" for name in record.units(current) for path in paths.UNITS.glob(f"{name}.d/*.conf")
    ]
    return {
        "record": known,
        "serving": "unknown" if verdict.dispute else record.label(current),
        "urls": record.urls(current) if current else [],
        "drift": astray + drift(current) + drop_ins + (_file_drift(current) if current else []),
        "dispute": str(verdict.dispute or ""),
        "gateway": gateway_settings.protection(),
        "machine": platform.machine(),
        "locked_by": holder["owner"] if holder else None,
        "switching": is_switching,
    }
