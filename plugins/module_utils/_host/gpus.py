"""The host's NVIDIA cards and who holds them, from nvidia-smi."""

from __future__ import annotations

import contextlib
import csv
import shutil
from typing import TypedDict

from .._commands import run
from .._errors import Refusal
from . import cards, processes, topology

FIELDS = "index,uuid,name,memory.total,memory.used,compute_cap,driver_version"
DETAILS = "index,pci.bus_id,memory.reserved,mig.mode.current,fabric.state,fabric.status"


class Holder(TypedDict):
    pid: int
    name: str
    unit: str
    memory_mib: int | None


class _Details(TypedDict, total=False):
    """Missing where the driver does not report them."""

    bus_id: str
    memory_reserved_mib: int | None
    mig: bool
    fabric: str | None
    links: list[str]
    numa: int | None


class Gpu(_Details):
    index: int
    uuid: str
    name: str
    card: str | None
    memory_mib: int | None
    memory_used_mib: int | None
    compute_capability: str
    driver: str
    holders: list[Holder]


def survey() -> list[Gpu]:
    """Empty on a host without the driver's tools. A driver that does not work is an error."""
    if not shutil.which("nvidia-smi"):
        return []
    return parse(_query(f"--query-gpu={FIELDS}"), _query("--query-compute-apps=gpu_uuid,pid,used_memory"))


def survey_in_full() -> list[Gpu]:
    found = survey()
    if found:
        with contextlib.suppress(Refusal):  # an older driver refuses the whole query for one field that it lacks
            add_details(found, _query(f"--query-gpu={DETAILS}"))
        with contextlib.suppress(Refusal):
            add_topology(found, run(["nvidia-smi", "topo", "-m"], timeout=60))
    return found


def add_details(found: list[Gpu], details: str) -> None:
    rows = {row[0]: row[1:] for row in _rows(details) if len(row) == len(DETAILS.split(","))}
    for gpu in found:
        if row := rows.get(str(gpu["index"])):
            gpu["bus_id"], reserved, mig, state, status = row
            gpu["memory_reserved_mib"] = _number(reserved)
            gpu["mig"] = mig == "Enabled"
            gpu["fabric"] = None if state.strip("[]") in ("N/A", "Not Supported") else f"{state}, {status}"


def add_topology(found: list[Gpu], matrix: str) -> None:
    rows, nodes = topology.parse(matrix)
    for gpu in found:
        gpu["links"], gpu["numa"] = rows.get(gpu["index"], []), nodes.get(gpu["index"])


def links(found: list[Gpu]) -> topology.Links:
    return {gpu["index"]: gpu.get("links", []) for gpu in found}


def parse(listed: str, applications: str) -> list[Gpu]:
    holders: dict[str, list[Holder]] = {}
    for uuid, pid, memory in _rows(applications):
        number = _number(pid) or 0
        holders.setdefault(uuid, []).append(
            Holder(
                pid=number, name=processes.name_of(number), unit=processes.unit_of(number), memory_mib=_number(memory)
            )
        )
    return [
        Gpu(
            index=int(index),
            uuid=uuid,
            name=name,
            card=cards.named(name),
            memory_mib=_number(total),
            memory_used_mib=_number(used),
            compute_capability=capability,
            driver=driver,
            holders=holders.get(uuid, []),
        )
        for index, uuid, name, total, used, capability, driver in _rows(listed)
    ]


def _query(what: str) -> str:
    remedy = "No new process can use the GPUs. After a driver upgrade, reboot or reload the kernel modules."
    return run(["nvidia-smi", what, "--format=csv,noheader,nounits"], timeout=60, remedy=remedy)


def _rows(text: str) -> list[list[str]]:
    return [row for row in csv.reader(text.splitlines(), skipinitialspace=True) if len(row) > 1]


def _number(text: str) -> int | None:
    """None for [N/A], which is not zero."""
    return int(text) if text.isdigit() else None
