"""The host's addresses, and the TCP sockets that /proc shows."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import shutil
import socket
import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._base import fs
from .._base.commands import run
from .processes import PROC

ESTABLISHED, LISTENING = "01", "0A"
EVERY_ADDRESS = "0.0.0.0"  # noqa: S104


class Listener(NamedTuple):
    address: str
    port: int

    @property
    def is_everywhere(self) -> bool:
        return ipaddress.ip_address(self.address).is_unspecified

    def __str__(self) -> str:
        return f"port {self.port} on {'every interface' if self.is_everywhere else self.address}"


def interfaces() -> dict[str, list[str]]:
    """Each one's addresses, IPv4 and IPv6. Empty on a host without `ip`."""
    if not shutil.which("ip"):
        return {}
    found = json.loads(run(["ip", "-json", "address"], remedy="Install iproute2."))
    return {each["ifname"]: [info["local"] for info in each.get("addr_info", [])] for each in found if each}


class Network:
    def listeners(self, pids: Collection[int]) -> set[Listener]:
        held = {target for pid in pids for target in _open_files(pid)}
        return {end for end, inode in _sockets(LISTENING) if f"socket:[{inode}]" in held}

    def connections_to(self, ends: Collection[tuple[str, int]]) -> int:
        """Open connections that servers have accepted on these addresses and ports."""
        return sum(end in ends for end, _inode in _sockets(ESTABLISHED))

    def is_listening(self, address: str, port: int) -> bool:
        return any(end in ((address, port), (EVERY_ADDRESS, port)) for end, _inode in _sockets(LISTENING))

    def bind_error(self, address: str, port: int) -> str:
        """Why a server could not listen there, or nothing."""
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((address, port))
            except OSError as error:
                return str(error.strerror)
        return ""

    def exposed(self, pids: Collection[int], interface: str = "") -> list[Listener]:
        """Where these processes listen other than on loopback and on that interface."""
        found = [each for each in self.listeners(pids) if not ipaddress.ip_address(each.address).is_loopback]
        own = interfaces().get(interface, []) if found and interface else []
        return sorted(each for each in found if each.address not in own)


def _open_files(pid: int) -> Iterator[str]:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the process has just gone
        for descriptor in (PROC / str(pid) / "fd").iterdir():
            with contextlib.suppress(FileNotFoundError):  # or has just closed this
                yield os.readlink(descriptor)


def _sockets(state: str) -> Iterator[tuple[Listener, str]]:
    """The local end and the inode of each TCP socket in that state."""
    for table in ("tcp", "tcp6"):
        for row in map(str.split, fs.read_text(PROC / "net" / table).splitlines()[1:]):
            if row[3] == state:
                address, port = row[1].split(":")
                yield Listener(_address(address), int(port, 16)), row[9]


def _address(written: str) -> str:
    """/proc writes it as 32-bit words, each in the machine's byte order."""
    words = (struct.pack("=I", int(written[at : at + 8], 16)) for at in range(0, len(written), 8))
    address = ipaddress.ip_address(b"".join(words))
    return str(getattr(address, "ipv4_mapped", None) or address)
