"""What /proc says about processes, memory and connections."""

from __future__ import annotations

import contextlib
import re
import socket
from collections.abc import Collection, Iterator
from pathlib import Path

PROC = Path("/proc")
ESTABLISHED, LISTENING = "01", "0A"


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


def bytes_taken_in(pid: int) -> int:
    """Resident memory plus all that was read from disk. It grows while weights load, even in silence."""
    return _field(_read(pid, "status"), "VmRSS") * 1024 + _field(_read(pid, "io"), "read_bytes")


def memory_bytes(name: str) -> int:
    return _field(_read("meminfo"), name) * 1024


def command_line(pid: int) -> list[str]:
    return _read(pid, "cmdline").split("\0")


def connections_to(ends: Collection[tuple[str, int]]) -> int:
    """Open connections that servers have accepted on these IPv4 addresses and ports."""
    return sum(end in ends for end in _sockets(ESTABLISHED))


def is_listening(address: str, port: int) -> bool:
    return not {(address, port), ("0.0.0.0", port)}.isdisjoint(_sockets(LISTENING))  # noqa: S104


def _sockets(state: str) -> Iterator[tuple[str, int]]:
    """The local end of each IPv4 TCP socket in that state."""
    for row in map(str.split, _read("net", "tcp").splitlines()[1:]):
        if row[3] == state:
            address, port = row[1].split(":")
            yield socket.inet_ntoa(bytes.fromhex(address)[::-1]), int(port, 16)
