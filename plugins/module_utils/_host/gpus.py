"""The host's NVIDIA cards and who holds them, from nvidia-smi."""

from __future__ import annotations

import csv
import shutil
from typing import TypedDict

from .._commands import run
from . import processes

# The names that profiles use under `hardware`, by a piece of the product name.
CARDS = {
    "RTX PRO 6000": "rtx-pro-6000",
    "RTX 5090": "rtx-5090",
    "B200": "b200",
    "B300": "b300",
    "H100": "h100",
    "H200": "h200",
}
FIELDS = "index,uuid,name,memory.total,memory.used,compute_cap,driver_version"


class Holder(TypedDict):
    pid: int
    name: str
    unit: str
    memory_mib: int | None


class Gpu(TypedDict):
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


def parse(cards: str, applications: str) -> list[Gpu]:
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
            card=next((card for piece, card in CARDS.items() if piece in name), None),
            memory_mib=_number(total),
            memory_used_mib=_number(used),
            compute_capability=capability,
            driver=driver,
            holders=holders.get(uuid, []),
        )
        for index, uuid, name, total, used, capability, driver in _rows(cards)
    ]


def _query(what: str) -> str:
    remedy = "No new process can use the GPUs. After a driver upgrade, reboot or reload the kernel modules."
    return run(["nvidia-smi", what, "--format=csv,noheader,nounits"], timeout=60, remedy=remedy)


def _rows(text: str) -> list[list[str]]:
    return [row for row in csv.reader(text.splitlines(), skipinitialspace=True) if len(row) > 1]


def _number(text: str) -> int | None:
    """None for [N/A], which is not zero."""
    return int(text) if text.isdigit() else None
