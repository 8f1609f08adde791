"""Chooses a release's GPUs and ports, and whether it can start beside the one that serves."""

from __future__ import annotations

import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .._errors import Refusal
from .._host import topology
from .._host.gpus import Gpu, links
from . import record, sharing, unit
from .group import of as group_of
from .layout import Layout
from .record import Deployment, Record, Release

# An idle card shows a few hundred MiB in use. More than this, with no process listed, is another container's.
IDLE_MIB = 2048


@dataclass(frozen=True)
class Policy:
    first_port: int = 18100
    allowed_gpus: Sequence[int] = ()
    side_by_side: bool = True
    leaving: Sequence[str] = ()  # units that will be stopped, besides the current release's
    routed_ports: Collection[int] = ()  # all that the gateway knows


def plan(release: Release, known: Record, gpus: list[Gpu], policy: Policy) -> tuple[Deployment, bool]:
    """The deployment, and whether the current one has to stop first."""
    release_id, current = record.identify(release), known["current"]
    if current and current["id"] == release_id:
        return {**current, "release": {**release, "address": current["release"]["address"]}}, True
    layout = Layout.parse(release["layout"])
    if "group" in release or group_of(current):
        # Two releases of a group would meet on the same port, and not every node may have cards to spare.
        policy = replace(policy, side_by_side=False)
        layout = layout.share(len(release["group"]["nodes"])) if "group" in release else layout
    groups, in_place = choose_gpus(layout, gpus, current, policy)
    if in_place and policy.side_by_side:
        chosen = [gpu for gpu in gpus if any(gpu["index"] in group for group in groups)]
        in_place = not sharing.has_room(release, current, chosen)
    # After a reload, HAProxy's old process keeps its routes, which no one can read, until its last client has left.
    recent = [replica["port"] for each in record.served(known)[:2] for replica in each["replicas"]]
    taken = {*recent, *policy.routed_ports}
    ports = _free_ports(release["address"], policy.first_port, layout.replicas, taken)
    cures = next((earlier["cures"] for earlier in known["history"] if earlier["id"] == release_id), {})
    uuids = {gpu["index"]: gpu["uuid"] for gpu in gpus}
    seats = [unit.Seat(port, group, [uuids[index] for index in group]) for port, group in zip(ports, groups)]
    deployment = Deployment(
        id=release_id,
        release=release,
        replicas=[unit.render(release, release_id, number, seat, cures) for number, seat in enumerate(seats)],
        cures=cures,
        cards=sorted({gpu["name"] for gpu in gpus}),
        gates={},
        points=[],
        reference=None,
        start_seconds=None,
        since=None,
    )
    return deployment, in_place


def choose_gpus(
    layout: Layout, gpus: list[Gpu], current: Deployment | None, policy: Policy
) -> tuple[list[list[int]], bool]:
    if not gpus:
        return [[] for _replica in range(layout.replicas)], True
    allowed = [gpu for gpu in gpus if not policy.allowed_gpus or gpu["index"] in policy.allowed_gpus]
    allowed = [gpu for gpu in allowed if not gpu.get("mig")]
    needed = layout.gpus
    if needed > len(allowed):
        raise Refusal(
            f"The layout {layout} needs {needed} GPUs and this host offers {len(allowed)}.", "Choose a smaller one."
        )
    ours = {index for replica in current["replicas"] for index in replica["gpus"]} if current else set()
    strangers = {gpu["index"]: occupants(gpu, [*record.units(current), *policy.leaving]) for gpu in allowed}
    usable = [index for index, others in strangers.items() if not others]
    free = [index for index in usable if index not in ours]
    # Not at the price of a slower all-reduce for as long as the release serves.
    if policy.side_by_side and len(free) >= needed and _span(free, layout, gpus) <= _span(usable, layout, gpus):
        return _groups(free, layout, gpus), False
    if len(usable) >= needed:
        return _groups(usable, layout, gpus), True
    held = "; ".join(other for others in strangers.values() for other in others)
    raise Refusal(
        f"The layout {layout} needs {needed} GPUs, and {held}.", "Stop that yourself, or choose a smaller layout."
    )


def occupants(gpu: Gpu, our_units: Collection[str] = ()) -> list[str]:
    """A sentence for each user of the card other than these units."""
    if not gpu["holders"] and (gpu["memory_used_mib"] or 0) > IDLE_MIB:
        return [f"GPU {gpu['index']} has {gpu['memory_used_mib']} MiB in use by a process that this host cannot see"]
    return [
        f"GPU {gpu['index']} is held by {holder['name']} (pid {holder['pid']}, {holder['unit'] or 'no unit'})"
        for holder in gpu["holders"]
        if holder["unit"] not in our_units
    ]


def _groups(indexes: list[int], layout: Layout, gpus: list[Gpu]) -> list[list[int]]:
    groups: list[list[int]] = []
    for _replica in range(layout.replicas):
        left = [index for index in indexes if not any(index in group for group in groups)]
        groups.append(topology.closest(links(gpus), left, layout.gpus_per_replica))
    return groups


def _span(indexes: list[int], layout: Layout, gpus: list[Gpu]) -> int:
    return max(topology.span(links(gpus), group) for group in _groups(indexes, layout, gpus))


def _free_ports(address: str, first: int, count: int, taken: Collection[int]) -> list[int]:
    ports: list[int] = []
    problem = ""
    for port in range(first, min(first + 100, 65536)):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((address, port))
            except OSError as error:
                problem = error.strerror or ""
                continue
        ports += [] if port in taken else [port]
        if len(ports) == count:
            return ports
    raise Refusal(
        f"No port from {first} on is free on {address}: {problem}.",
        "Check vllm_service_address and vllm_service_first_port.",
    )
