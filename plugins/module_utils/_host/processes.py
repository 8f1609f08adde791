"""What /proc says about processes and memory."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

PROC = Path("/proc")


def _read(*parts: str | int) -> str:
    """Empty when the process has just gone."""
    with contextlib.suppress(OSError):
        return PROC.joinpath(*map(str, parts)).read_text(errors="replace")
    return ""


def _field(text: str, name: str) -> int:
    found = re.search(rf"^{name}:\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


def name_of(pid: int) -> str:
    return _read(pid, "comm").strip()


def unit_of(pid: int) -> str:
    lines = [line for line in _read(pid, "cgroup").splitlines() if line.startswith("0::") or ":name=systemd:" in line]
    units = re.findall(r"/([^/\s]+\.(?:service|scope))(?=/|$)", "\n".join(lines), re.MULTILINE)
    return units[-1] if units else ""


def of_unit(unit: str) -> list[int]:
    return sorted(pid for pid in (int(entry.name) for entry in PROC.glob("[0-9]*")) if unit_of(pid) == unit)


def memory_bytes(name: str) -> int:
    return _field(_read("meminfo"), name) * 1024


def command_line(pid: int) -> list[str]:
    return _read(pid, "cmdline").split("\0")


class Processes:
    def bytes_taken_in(self, pid: int) -> int:
        """Resident memory plus all that was read from disk. It grows while weights load, even in silence."""
        return _field(_read(pid, "status"), "VmRSS") * 1024 + _field(_read(pid, "io"), "read_bytes")

    def resident_bytes(self, pid: int) -> int:
        return _field(_read(pid, "status"), "VmRSS") * 1024

    def available_bytes(self) -> int:
        return memory_bytes("MemAvailable")

    def cores(self) -> int:
        return len(os.sched_getaffinity(0))

    def command_line(self, pid: int) -> list[str]:
        return command_line(pid)
