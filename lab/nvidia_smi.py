#!/usr/bin/env python3
"""A stand-in for nvidia-smi on a lab host: eight cards, held by whoever left a claim in /dev/shm.

They are RTX PRO 6000 on two NUMA nodes, or B300 on NVLink if the file /etc/lab-b300 exists. The JSON file
/etc/lab-cards.json, or the one that LAB_CARDS names, can change them. Its keys are those of `Script`.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ON_NVLINK = {"fabric.state": "Completed", "fabric.status": "Success"}
MODELS: dict[str, Mapping[str, object]] = {
    "rtx-pro-6000": {
        "name": "NVIDIA RTX PRO 6000 Blackwell Server Edition",
        "memory.total": 97887,
        "compute_cap": "12.0",
    },
    "b200": {"name": "NVIDIA B200", "memory.total": 183359, "compute_cap": "10.0", **ON_NVLINK},
    "b300": {"name": "NVIDIA B300 SXM6 AC", "memory.total": 275040, "compute_cap": "10.3", **ON_NVLINK},
}
SOUND = {"pstate": "P0", "gpu_recovery_action": "None", "ecc.errors.uncorrected.volatile.total": 0}


class Script(NamedTuple):
    card: str = "b300" if Path("/etc/lab-b300").exists() else "rtx-pro-6000"
    cards: int = 8
    driver: str = "595.58.03"
    values: Mapping[str, Mapping[str, object]] = {}  # by a card's index, fields with another value
    lost: Sequence[int] = ()  # cards that have fallen off the bus
    gives_up: bool = False  # at a lost card, as older drivers do
    lacks: Sequence[str] = ()  # fields that this driver does not know


def claims() -> list[tuple[int, str]]:
    """Each GPU in use and the process that holds it. A claim lists indexes or UUIDs."""
    found = []
    for claim in Path("/dev/shm").glob("gpu-claim-*"):  # noqa: S108
        pid = claim.name.rpartition("-")[2]
        if Path("/proc", pid).exists():
            found += [(int(gpu.rpartition("-")[2]), pid) for gpu in claim.read_text().split(",") if gpu.strip()]
    return found


def memory(pid: str) -> int:
    return 1800 if Path(f"/dev/shm/gpu-asleep-{pid}").exists() else 90000  # noqa: S108


def link(one: int, other: int, *, has_nvlink: bool) -> str:
    return "X" if one == other else "NV18" if has_nvlink else "NODE" if one // 4 == other // 4 else "SYS"


def describe(script: Script, index: int, fields: str, used: int) -> str:
    card = {
        "index": index,
        "count": script.cards,
        "uuid": f"GPU-lab-{index}",
        "memory.used": used,
        "driver_version": script.driver,
        **SOUND,
        **MODELS[script.card],
        **script.values.get(str(index), {}),
    }
    return ", ".join(str(card.get(field, "[N/A]")) for field in fields.split(","))


def main() -> None:
    path = Path(os.environ.get("LAB_CARDS", "/etc/lab-cards.json"))
    script, held = Script(**json.loads(path.read_text())) if path.exists() else Script(), claims()
    command, _, fields = sys.argv[1].partition("=")
    if unknown := [field for field in fields.split(",") if field in script.lacks]:
        print(f'Field "{unknown[0]}" is not a valid field to query.\n')
        sys.exit(2)
    asked = [index for index in range(script.cards) if "-i" not in sys.argv or str(index) in sys.argv]
    for index in set(asked) & set(script.lost):
        name = "" if script.gives_up else f"{index}: "
        print(f"Unable to determine the device handle for GPU{name}0000:{index + 1}B:00.0: Unknown Error")
        if script.gives_up:
            sys.exit(255)
    there = [index for index in asked if index not in script.lost]
    for index in there:
        if command == "--query-compute-apps":
            print(
                *(f"GPU-lab-{index}, {pid}, {memory(pid)}\n" for claimed, pid in held if claimed == index),
                sep="",
                end="",
            )
        elif command == "topo":
            has_nvlink = "fabric.state" in MODELS[script.card]
            print(f"GPU{index}", *(link(index, other, has_nvlink=has_nvlink) for other in there), "0-63", index // 4)
        else:
            print(describe(script, index, fields, sum(memory(pid) for claimed, pid in held if claimed == index)))


if __name__ == "__main__":
    main()
