"""What a host serves, and how that differs from its record."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._host import paths, systemd
from . import gateway, jobs, lease, record, unit
from .record import Deployment


def drift(current: Deployment | None) -> list[str]:
    if not current:
        return []
    found = []
    for replica in current["replicas"]:
        name = replica["unit"]
        if not unit.is_intact(replica):
            found.append(f"{name} was edited or removed")
        if not systemd.is_active(name):
            found.append(f"{name} is not running")
        if not systemd.boot_link(name).is_symlink():
            found.append(f"{name} does not start at boot")
    if not (gateway.routes_to(current) and gateway.is_persisted(current)):
        found.append("the gateway does not route to it")
    return found


def missing_files(deployment: Deployment) -> list[str]:
    release = deployment["release"]
    needed = [
        f"{release['engine']['path']}/bin/vllm",
        *(f"{each['path']}/config.json" for each in release["snapshots"]),
    ]
    return [f"{path} is missing" for path in needed if not Path(path).exists()]


def report() -> dict[str, Any]:
    known = record.load()
    current, holder = known["current"], lease.live()
    # A pivot does not undo these, so they are reported here and do not count in `drift`.
    drop_ins = [
        f"{path} overrides the unit" for name in record.units(current) for path in paths.UNITS.glob(f"{name}.d/*.conf")
    ]
    return {
        "record": known,
        "serving": record.label(current),
        "urls": record.urls(current) if current else [],
        "drift": drift(current) + drop_ins + (missing_files(current) if current else []),
        "locked_by": holder["owner"] if holder else None,
        "switching": bool(jobs.switch() or jobs.running("restore")),
    }
