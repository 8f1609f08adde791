"""The host's NVIDIA cards and who holds them, from nvidia-smi."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypedDict

from .._base.commands import run
from .._base.errors import Refusal
from . import cards, gpu_health, nvidia_smi, processes, topology

FIELDS = "index,uuid,name,memory.total,memory.used,compute_cap,driver_version"
DETAILS = ["count", "pci.bus_id", "memory.reserved", "mig.mode.current", "fabric.state", "fabric.status"]
NOT_AN_ERROR = ("[n/a]", "[not supported]", "[insufficient permissions]")
# An idle card shows a few hundred MiB in use. More than this, with no process listed, is another container's.
IDLE_MIB = 2048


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
    faults: list[str]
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


class Survey(NamedTuple):
    gpus: list[Gpu]
    lost: list[gpu_health.Lost]


class Cards:
    def survey(self, *, in_full: bool = False) -> list[Gpu]:
        found = survey(in_full=in_full)
        gpu_health.require_one(len(found.gpus), found.lost)
        return found.gpus


def survey(*, in_full: bool) -> Survey:
    """Empty on a host without the driver's tools. A driver that does not work is an error."""
    if not shutil.which("nvidia-smi"):
        return Survey([], [])
    listed = nvidia_smi.query(f"--query-gpu={FIELDS}")
    found = parse(listed.text, nvidia_smi.query("--query-compute-apps=gpu_uuid,pid,used_memory").text)
    if not in_full:
        return Survey(found, [])
    rows = {int(row[0]): dict(zip(FIELDS.split(","), row)) for row in _whole_rows(listed.text, 7)}
    for index, values in nvidia_smi.optional([*DETAILS, *gpu_health.FIELDS]).items():
        rows.get(index, {}).update(values)
    for gpu in found:
        add_details(gpu, rows[gpu["index"]])
    with contextlib.suppress(Refusal):
        add_topology(found, run(["nvidia-smi", "topo", "-m"], timeout=nvidia_smi.TIMEOUT))
    described = {gpu["index"] for gpu in found}
    lost = [
        gpu_health.Lost(index=index, bus_id="", fault=" and ".join(gpu_health.faults(values) or [gpu_health.IS_LOST]))
        for index, values in rows.items()
        if index not in described
    ]
    count = max((_number(values.get("count", "")) or 0 for values in rows.values()), default=0)
    return Survey(found, lost + gpu_health.lost(rows, count, listed.unreachable))


def add_details(gpu: Gpu, values: Mapping[str, str]) -> None:
    """`values` are by nvidia-smi's own fields."""
    if "pci.bus_id" in values:
        gpu["bus_id"] = values["pci.bus_id"]
    if "memory.reserved" in values:
        gpu["memory_reserved_mib"] = _number(values["memory.reserved"])
    if "mig.mode.current" in values:
        gpu["mig"] = values["mig.mode.current"] == "Enabled"
    if (faults := gpu_health.faults(values)) is not None:
        gpu["faults"] = faults
    if (state := values.get("fabric.state")) and "fabric.status" in values:
        gpu["fabric"] = f"{state}, {values['fabric.status']}" if gpu_health.is_reported(state) else None


def add_topology(found: list[Gpu], matrix: str) -> None:
    rows, nodes = topology.parse(matrix)
    for gpu in found:
        gpu["links"], gpu["numa"] = rows.get(gpu["index"], []), nodes.get(gpu["index"])


def links(found: list[Gpu]) -> topology.Links:
    return {gpu["index"]: gpu.get("links", []) for gpu in found}


def ailment(gpu: Gpu) -> str:
    """A sentence on why the card must get no release, or nothing."""
    return f"GPU {gpu['index']} {' and '.join(gpu['faults'])}" if gpu.get("faults") else ""


def occupants(gpu: Gpu, our_units: Collection[str] = ()) -> list[str]:
    """A sentence for each user of the card other than these units."""
    if not gpu["holders"] and (gpu["memory_used_mib"] or 0) > IDLE_MIB:
        return [f"GPU {gpu['index']} has {gpu['memory_used_mib']} MiB in use by a process that this host cannot see"]
    return [
        f"GPU {gpu['index']} is held by {holder['name']} (pid {holder['pid']}, {holder['unit'] or 'no unit'})"
        for holder in gpu["holders"]
        if holder["unit"] not in our_units
    ]


def parse(listed: str, applications: str) -> list[Gpu]:
    holders: dict[str, list[Holder]] = {}
    for uuid, pid, memory in _whole_rows(applications, 3):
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
        for index, uuid, name, total, used, capability, driver in _whole_rows(listed, 7)
        if _is_described(uuid, name, total, capability)
    ]


def _is_described(*values: str) -> bool:
    """In place of a value that it cannot read, nvidia-smi puts its error in brackets."""
    return not any(value.startswith(("[", "ERR!")) and value.lower() not in NOT_AN_ERROR for value in values)


def _whole_rows(text: str, width: int) -> list[list[str]]:
    return [row for row in nvidia_smi.rows(text) if len(row) == width]


def _number(text: str) -> int | None:
    """None for [N/A], which is not zero."""
    return int(text) if text.isdigit() else None
