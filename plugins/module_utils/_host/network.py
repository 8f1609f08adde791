"""The host's addresses, and the ports on which a unit listens."""

from __future__ import annotations

import ipaddress
import json
import re
import shutil
from collections.abc import Collection

from .._commands import run

REMEDY = "Install iproute2."


def interfaces() -> dict[str, list[str]]:
    """Each one's addresses, IPv4 and IPv6. Empty on a host without `ip`."""
    if not shutil.which("ip"):
        return {}
    found = json.loads(run(["ip", "-json", "address"], remedy=REMEDY))
    return {each["ifname"]: [info["local"] for info in each.get("addr_info", [])] for each in found if each}


def listeners(pids: Collection[int]) -> set[tuple[str, int]]:
    """The address and port of each TCP socket on which one of these processes listens."""
    found = set()
    for line in run(
        ["ss", "--no-header", "--listening", "--tcp", "--numeric", "--processes"], remedy=REMEDY
    ).splitlines():
        if any(int(pid) in pids for pid in re.findall(r"\bpid=(\d+)", line)):
            address, _colon, port = line.split()[3].rpartition(":")
            address = address.partition("%")[0].strip("[]").removeprefix("::ffff:")
            found.add(("::" if address == "*" else address, int(port)))
    return found


def exposed(pids: Collection[int], interface: str = "", *, but_ports: Collection[int] = ()) -> list[str]:
    """Where these processes listen other than on loopback and on that interface."""
    own = interfaces().get(interface, []) if interface else []
    return sorted(
        f"port {port} on {'every interface' if ipaddress.ip_address(address).is_unspecified else address}"
        for address, port in listeners(pids)
        if port not in but_ports and address not in own and not ipaddress.ip_address(address).is_loopback
    )
