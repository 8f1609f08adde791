"""Groups of hosts that serve one replica: who belongs to which, and whether a run may touch them."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._engine import cuda
from ...module_utils._host.gpus import Gpu
from ...module_utils._host.hardware import Hardware
from ...module_utils._spec.deployment import Deployment, group_of, label
from ...module_utils._spec.group import Group, Node
from ...module_utils._spec.layout import Layout
from .._desired.spec import ServiceSpec
from .attempt import Attempt, Fleet, Place

Inventory = Mapping[str, list[str]]

# The nodes of a group must not be given different ones. All else is taken from the head.
COMMON = ("name", "layout", "serve", "env", "files", "cache_dir")


def declared(fleet: Fleet, inventory: Inventory) -> dict[str, Place]:
    """Each host's place as the inventory gives it."""
    wanted: dict[str, Group | None] = dict.fromkeys(fleet)
    for name in dict.fromkeys(filter(None, (each.wants["group"] for each in fleet.values()))):
        members = _members(name, fleet, inventory)
        head, nodes = fleet[members[0]], tuple(_node(fleet[member]) for member in members)
        _require_alike(name, {member: fleet[member] for member in members}, nodes)
        for rank, member in enumerate(members):
            wanted[member] = Group(name, nodes, rank, head.wants["node_port"], "listeners" in head.wants["waive"])
    return _places(fleet, inventory, wanted)


def recorded(fleet: Fleet, inventory: Inventory, targets: Mapping[str, Deployment | None]) -> dict[str, Place]:
    """The place of each host in `targets` under that release from its record, or under none."""
    wanted = {name: group_of(target) for name, target in targets.items()}
    for name, its in wanted.items():
        members = its.names if its else []
        _require_whole(members, fleet)
        if len({label(targets.get(member)) for member in members}) > 1:
            cause = f"{name} would go back to {label(targets[name])}, and not all of {', '.join(members)} with it."
            raise Refusal(cause, "Name one release with vllm_pivot_rollback_to, or pivot.")
    return _places(fleet, inventory, wanted)


def shared(specs: Mapping[str, ServiceSpec], fleet: Fleet) -> dict[str, ServiceSpec]:
    """The specs, with the head's for every node of a group."""
    result = dict(specs)
    for head, spec in specs.items():
        if not (group := fleet[head].place.group) or group.rank:
            continue
        for member, key in ((member, key) for member in group.names for key in COMMON):
            if getattr(specs[member], key) != getattr(spec, key):
                cause = f"{head} and {member} are one replica, and their variables give them a different `{key}`."
                raise Refusal(cause, "Set the pivot's variables for the whole group.")
        if not (spec.is_layout_open and fleet[head].observed.gpus):
            Layout.parse(spec.layout).share(len(group.nodes))
        engines, source = [_engines(fleet[member]) for member in group.names], spec.engine.source
        if source in engines[0] and not all(source in each for each in engines):
            source = engines[0][source]  # a new node installs what the head has kept
        result.update(dict.fromkeys(group.names, replace(spec, engine=replace(spec.engine, source=source))))
    return result


def with_generation(place: Place, fleet: Fleet) -> Place:
    """A group keeps its generation until one of its nodes needs new units."""
    if not place.group:
        return place
    nodes = [fleet[name] for name in place.group.names]
    now = max(group.generation if (group := group_of(each.before)) else 0 for each in nodes)
    return replace(place, group=replace(place.group, generation=now + any(each.plan.needs_new_units for each in nodes)))


def _places(fleet: Fleet, inventory: Inventory, wanted: Mapping[str, Group | None]) -> dict[str, Place]:
    found = {}
    for name, new in wanted.items():
        old = group_of(fleet[name].before)
        former = old.names if old else []
        # A node that has been taken out of the inventory is gone for good.
        _require_whole([member for member in former if member in inventory["all"]], fleet)
        if old and new and old.seat != new.seat:
            cause = f"{name} serves in the group {old.name}, under another head, address or port."
            raise Refusal(
                cause, f"Pivot {', '.join(former)} as single hosts first, or run the remove playbook on them."
            )
        found[name] = Place(
            group=new,
            head=new.head.name if new and new.rank else "",
            former_head=former[0] if old and old.rank and not new else "",
        )
    return found


def _engines(attempt: Attempt) -> dict[str, str]:
    return {each.release.engine["path"]: each.release.engine["source"] for each in attempt.found.record.served}


def _members(name: str, hosts: Fleet, inventory: Inventory) -> list[str]:
    if name not in inventory:
        cause = f"vllm_service_group is '{name}', and the inventory has no such group.{suggestion(name, inventory)}"
        raise Refusal(cause, "Name the inventory group whose hosts form the replica.")
    members = list(inventory[name])
    if len(members) < 2:
        raise Refusal(f"The group {name} has fewer than two hosts.", "Add some, or unset vllm_service_group.")
    _require_whole(members, hosts)
    for host, each in hosts.items():
        if (each.wants["group"] == name) != (host in members):
            cause = (
                f"vllm_service_group is '{name}' for some hosts, but that is not so for exactly its own: see {host}."
            )
            raise Refusal(cause, f"Set it in the variables of the group {name}.")
    return members


def _require_whole(members: list[str], hosts: Fleet) -> None:
    if absent := [member for member in members if member not in hosts]:
        cause = f"{', '.join(members)} are one replica, and this run leaves out {', '.join(absent)}."
        raise Refusal(cause, "Widen --limit to all of them, and see that each can be reached.")


def _node(host: Attempt) -> Node:
    name, interfaces = host.host, host.observed.interfaces
    interface, address, port = (host.wants[f"node_{key}"] for key in ("interface", "address", "port"))
    if interface not in interfaces:
        cause = f"{name} has no interface '{interface}'." if interface else f"No interface is named for {name}."
        known = f"It has {', '.join(interfaces)}." if interfaces else "Install iproute2 there."
        raise Refusal(cause, f"Set vllm_service_node_interface to one on the group's private network. {known}")
    if not 1024 <= port < 65535:
        raise Refusal(f"vllm_service_node_port is {port}.", "Choose one from 1024 to 65534.")
    own = [each for each in interfaces[interface] if ":" not in each]
    if address in own or (interface == "lo" and _is_loopback(address)) or (not address and len(own) == 1):
        return Node(name=name, address=address or own[0], interface=interface)
    cause = f"{interface} of {name} has the IPv4 addresses {own}{f', and not {address}' if address else ''}."
    raise Refusal(cause, "Set vllm_service_node_address to one of them, or name another interface.")


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.IPv4Address(address).is_loopback
    except ValueError:
        return False


def _require_alike(name: str, members: Fleet, nodes: tuple[Node, ...]) -> None:
    if len({node.address for node in nodes}) < len(nodes):
        listed = ", ".join(f"{node.name} {node.address}" for node in nodes)
        raise Refusal(f"Nodes of the group {name} share an address: {listed}.", "Give each its own.")
    for what, describe in (("cards", _cards), ("systems", _system)):
        if len(set((found := {member: describe(host) for member, host in members.items()}).values())) > 1:
            listed = "; ".join(f"{member} has {text}" for member, text in found.items())
            raise Refusal(f"The {what} in the group {name} differ: {listed}.", "A replica needs hosts of one kind.")


def _cards(host: Attempt) -> str:
    hardware = Hardware(cast(list[Gpu], host.observed.gpus)).limited_to(host.wants["gpus"])
    sizes = sorted({round((gpu["memory_mib"] or 0) / 1024) for gpu in hardware.gpus})
    return f"{hardware.label} of {' and '.join(map(str, sizes))} GiB" if hardware.gpus else "none"


def _system(host: Attempt) -> str:
    """Whatever would give a node another engine."""
    state = host.observed
    builds = ""
    if state.gpus:
        builds = f", with a driver for {'/'.join(filter(None, cuda.variants('', state.gpus[0]['driver'])))}"
    return f"{state.system['id']} {state.system['version']} on {state.machine}{builds}"
