"""Chooses a release's GPUs and ports, and whether it can start beside the one that serves."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .._base.errors import Refusal
from .._engine.build import Build
from .._host import gpu_health, topology
from .._host.gpus import Gpu, ailment, links, occupants
from .._spec.deployment import PORTS, Deployment, group_of, id_of, units
from .._spec.layout import Layout
from .._spec.record import Record
from .._spec.release import Release
from .._spec.sharing import go_together, share_in
from . import builds, confinement, gateway, liveness, sharing, standby, unit, unit_text
from .host import Host
from .store import ServiceStore


@dataclass(frozen=True)
class Policy:
    first_port: int = 18100
    allowed_gpus: Sequence[int] = ()
    side_by_side: bool = True
    renew_units: bool = False  # whether units from an older template are to be replaced
    avoids_faults: bool = True  # off if the check of the cards' health is waived
    leaving: Sequence[str] = ()  # units that will be stopped, besides the current release's
    vacating: Sequence[str] = ()  # for staging, the services that will have left their cards before this one starts


def place(
    host: Host, release: Release, known: Record, policy: Policy, *, dry_run: bool = False
) -> tuple[Deployment, bool]:
    """The deployment, and whether the current one has to stop first."""
    build, current = host.supplies.build(release, remember=not dry_run), known.current
    release = builds.as_built(release, build, known)
    digest = "" if dry_run else build.digest
    if current and current.id == release.id and not _needs_new_units(host, current, release, policy):
        kept = replace(release, address=current.release.address, argv=current.release.argv)
        return replace(current, release=kept, build=digest or current.build, first_port=policy.first_port), True
    layout, gpus = Layout.parse(release.layout), host.cards.survey(in_full=True)
    if release.group or group_of(current):
        # Two releases of a group would meet on the same port, and not every node may have cards to spare.
        policy = replace(policy, side_by_side=False)
        layout = layout.share(len(release.group.nodes)) if release.group else layout
    others = [each for each in ServiceStore(host).all() if each.service != host.service]
    neighbours = [found for each in others if (found := each.current())]
    staying = [each for each in neighbours if each.release.service not in policy.vacating]
    if (woken := standby.sleeper(host, known)) and _can_be_woken(woken, release, build, policy):
        shared = [gpu for gpu in gpus if current and gpu["index"] in woken.gpus & current.gpus]
        has_room = policy.side_by_side and (not shared or sharing.has_room(release, current, shared, staying))
        kept = replace(release, argv=woken.release.argv)
        return replace(woken, release=kept, first_port=policy.first_port), not has_room
    known_units = [*unit.asleep(host), *(name for each in neighbours for name in units(each))]
    policy = replace(policy, leaving=[*policy.leaving, *known_units])
    groups, in_place = choose_gpus(layout, _unreserved(gpus, layout, release, staying, policy), current, policy)
    if in_place and policy.side_by_side:
        chosen = [gpu for gpu in gpus if any(gpu["index"] in group for group in groups)]
        in_place = not sharing.has_room(release, current, chosen, staying)
    # After a reload, HAProxy's old process keeps its routes, which no one can read, until its last client has left.
    recent = [each for record in (known, *(each.load() for each in others)) for each in record.served[:2]]
    taken = {replica.port for each in recent for replica in each.replicas} | gateway.known_ports(host)
    ports = _free_ports(host, release.address, policy.first_port, layout.replicas, taken)
    auto_fixes = next((earlier.auto_fixes for earlier in known.served if earlier.id == release.id), {})
    uuids = {gpu["index"]: gpu["uuid"] for gpu in gpus}
    seats = [unit_text.Seat(port, group, [uuids[index] for index in group]) for port, group in zip(ports, groups)]
    replicas = [unit_text.render(host, release, number, seat, auto_fixes) for number, seat in enumerate(seats)]
    deployment = Deployment(
        id=release.id,
        release=release,
        replicas=tuple(map(unit_text.set_apart, replicas) if release.id == id_of(current) else replicas),
        auto_fixes=auto_fixes,
        cards=sorted({gpu["name"] for gpu in gpus}),
        build=digest,
        first_port=policy.first_port,
    )
    return deployment, in_place


def _can_be_woken(sleeper: Deployment, release: Release, build: Build, policy: Policy) -> bool:
    is_misplaced = sleeper.misplaced(release.address, policy.first_port, policy.allowed_gpus)
    return sleeper.id == release.id and builds.has_passed(build, sleeper) and not (is_misplaced or policy.renew_units)


def _unreserved(
    gpus: list[Gpu], layout: Layout, release: Release, neighbours: Sequence[Deployment], policy: Policy
) -> list[Gpu]:
    """By the records, so that a neighbour that is restarting keeps its cards. One is shared only if it must be."""

    def shares(gpu: Gpu) -> list[float]:
        return [share_in(each.release.serve) for each in neighbours if gpu["index"] in each.gpus]

    allowed = [gpu for gpu in gpus if not policy.allowed_gpus or gpu["index"] in policy.allowed_gpus]
    empty = [gpu for gpu in allowed if not shares(gpu)]
    usable = [gpu for gpu in allowed if go_together(share_in(release.serve), *shares(gpu))]
    if len(usable) < layout.gpus <= len(allowed):
        held = "; ".join(f"{each.release.service} has {sorted(each.gpus)}" for each in neighbours)
        cause = f"The layout {layout} needs {layout.gpus} GPUs, and the other services leave {len(usable)}: {held}."
        raise Refusal(cause, "Choose a smaller layout, or move or remove one of them first.")
    return gpus if len(empty) == len(allowed) else empty if len(empty) >= layout.gpus else usable


def _needs_new_units(host: Host, current: Deployment, release: Release, policy: Policy) -> bool:
    """A committed unit is never overwritten, so another text for the same release takes another unit and port."""
    if current.group:  # its nodes must agree, so the controller gives it a new generation
        return False
    is_running = all(map(host.systemd.is_active, units(current)))
    return bool(
        current.misplaced(release.address, policy.first_port, policy.allowed_gpus)
        or confinement.open_ports(host, current)
        or not (is_running or unit_text.is_confined(host, current))
        or (policy.renew_units and unit_text.rendered_again(host, current) != current)
        or (policy.avoids_faults and _is_down_on_a_bad_card(host, current))
    )


def _is_down_on_a_bad_card(host: Host, current: Deployment) -> bool:
    """One that still answers there stays, since nothing may be stopped unplanned."""
    gpus = host.cards.survey(in_full=True) if current.gpus else []
    if not gpus or current.gpus <= {gpu["index"] for gpu in gpus if not gpu.get("faults")}:
        return False
    return not all(each.serves for each in liveness.health(host, current, stall_timeout=0).values())


def choose_gpus(
    layout: Layout, gpus: list[Gpu], current: Deployment | None, policy: Policy
) -> tuple[list[list[int]], bool]:
    if not gpus:
        return [[] for _replica in range(layout.replicas)], True
    allowed = [gpu for gpu in gpus if not policy.allowed_gpus or gpu["index"] in policy.allowed_gpus]
    allowed = [gpu for gpu in allowed if not gpu.get("mig")]
    faulty = [gpu for gpu in allowed if gpu.get("faults") and policy.avoids_faults]
    allowed = [gpu for gpu in allowed if gpu not in faulty]
    needed = layout.gpus
    if needed > len(allowed):
        cause = f"The layout {layout} needs {needed} GPUs and this host offers {len(allowed)}."
        if faulty:
            raise Refusal(f"{cause} {'; '.join(map(ailment, faulty))}.", gpu_health.REMEDY)
        raise Refusal(cause, "Choose a smaller one.")
    ours = current.gpus if current else set()
    strangers = {gpu["index"]: occupants(gpu, [*units(current), *policy.leaving]) for gpu in allowed}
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


def _groups(indexes: list[int], layout: Layout, gpus: list[Gpu]) -> list[list[int]]:
    groups: list[list[int]] = []
    for _replica in range(layout.replicas):
        left = [index for index in indexes if not any(index in group for group in groups)]
        groups.append(topology.closest(links(gpus), left, layout.gpus_per_replica))
    return groups


def _span(indexes: list[int], layout: Layout, gpus: list[Gpu]) -> int:
    return max(topology.span(links(gpus), group) for group in _groups(indexes, layout, gpus))


def _free_ports(host: Host, address: str, first: int, count: int, taken: Collection[int]) -> list[int]:
    ports: list[int] = []
    problem = ""
    for port in range(first, min(first + PORTS, 65536)):
        if error := host.network.bind_error(address, port):
            problem = error
        elif port not in taken:
            ports.append(port)
        if len(ports) == count:
            return ports
    raise Refusal(
        f"No port from {first} on is free on {address}: {problem}.",
        "Check vllm_service_address and vllm_service_first_port.",
    )
