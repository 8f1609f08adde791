#!/usr/bin/env python3
"""A stand-in for nvidia-smi on a lab host: eight RTX PRO 6000 cards, held by whoever left a claim in /dev/shm."""

from __future__ import annotations

import sys
from pathlib import Path

CARDS = range(8)


def claims() -> list[tuple[int, str]]:
    """Each GPU in use and the process that holds it."""
    found = []
    for claim in Path("/dev/shm").glob("gpu-claim-*"):  # noqa: S108
        pid = claim.name.rpartition("-")[2]
        if Path("/proc", pid).exists():
            found += [(int(index), pid) for index in claim.read_text().split(",") if index.strip()]
    return found


def main() -> None:
    held = claims()
    if sys.argv[1].startswith("--query-compute-apps"):
        for index, pid in held:
            print(f"GPU-lab-{index}, {pid}, 90000")
        return
    for index in CARDS:
        used = 90000 * sum(index == claimed for claimed, _ in held)
        print(f"{index}, GPU-lab-{index}, NVIDIA RTX PRO 6000 Blackwell Server Edition, 97887, {used}, 12.0, 595.58.03")


if __name__ == "__main__":
    main()
