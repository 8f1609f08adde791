#!/usr/bin/env python3
"""A stand-in for nvidia-smi on a lab host: eight cards, held by whoever left a claim in /dev/shm.

They are RTX PRO 6000 on two NUMA nodes, or B300 on NVLink if the file /etc/lab-b300 exists.
"""

from __future__ import annotations

import sys
from pathlib import Path

CARDS = range(8)
RTX = {"name": "NVIDIA RTX PRO 6000 Blackwell Server Edition", "memory.total": 97887, "compute_cap": "12.0"}
B300 = {
    "name": "NVIDIA B300 SXM6 AC",
    "memory.total": 275040,
    "compute_cap": "10.3",
    "fabric.state": "Completed",
    "fabric.status": "Success",
}


def claims() -> list[tuple[int, str]]:
    """Each GPU in use and the process that holds it. A claim lists indexes or UUIDs."""
    found = []
    for claim in Path("/dev/shm").glob("gpu-claim-*"):  # noqa: S108
        pid = claim.name.rpartition("-")[2]
        if Path("/proc", pid).exists():
            found += [(int(gpu.rpartition("-")[2]), pid) for gpu in claim.read_text().split(",") if gpu.strip()]
    return found


def link(one: int, other: int, *, has_nvlink: bool) -> str:
    return "X" if one == other else "NV18" if has_nvlink else "NODE" if one // 4 == other // 4 else "SYS"


def main() -> None:
    held, is_b300 = claims(), Path("/etc/lab-b300").exists()
    command, _, fields = sys.argv[1].partition("=")
    if command == "--query-compute-apps":
        for index, pid in held:
            print(f"GPU-lab-{index}, {pid}, 90000")
        return
    for index in CARDS:
        if command == "topo":
            print(f"GPU{index}", *(link(index, other, has_nvlink=is_b300) for other in CARDS), "0-63", index // 4)
            continue
        card = {
            "index": index,
            "uuid": f"GPU-lab-{index}",
            "memory.used": 90000 * sum(index == claimed for claimed, _ in held),
            "driver_version": "595.58.03",
            **(B300 if is_b300 else RTX),
        }
        print(*(card.get(field, "[N/A]") for field in fields.split(",")), sep=", ")


if __name__ == "__main__":
    main()
