"""Groups of hosts that serve one replica: who belongs to which, and whether a run may touch them."""

from __future__ import annotations

import copy
import ipaddress
from collections.abc import Collection, Mapping
from typing import Any, TypedDict

from ..module_utils._engine import cuda
from ..module_utils._errors import Refusal, suggestion
from ..module_utils._host.hardware import Hardware
from ..module_utils._release import group, record
from ..module_utils._release.group import Group, Node
from ..module_utils._release.layout import Layout

# By host: its `settings` (the variables vllm_service_group and so on), and its `state` from vllm_host_info.
Hosts = Mapping[str, Mapping[str, Any]]

# The nodes of a group must not be given different ones. All else is taken from the head.
COMMON = ("name", "layout", "serve", "env", "cache_dir")


class Place(TypedDict):
    group: Group | None
    head: str  # the host that this one is to follow, if any
    former_head: str  # the one that it follows now, if it is to stop that


def declared(hosts: Hosts, inventory: Mapping[str, list[str]], waived: Collection[str] = ()) -> dict[str, Place]:
    """Each host's place as the inventory gives it."""
    wanted: dict[str, Group | None] = dict.fromkeys(hosts)
    for name in dict.fromkeys(filter(None, (host["settings"]["group"] for host in hosts.values()))):
        members = _members(name, hosts, inventory)
        nodes = [_node(member, hosts[member]) for member in members]
        _require_alike(name, {member: hosts[member] for member in members}, nodes)
        for rank, member in enumerate(members):
            port, is_waived = int(hosts[members[0]]["settings"]["port"]), "listeners" in waived
            wanted[member] = Group(name=name, nodes=nodes, rank=rank, port=port, may_listen_anywhere=is_waived)
    return places(hosts, inventory, wanted)


def recorded(hosts: Hosts, inventory: Mapping[str, list[str]], targets: Mapping[str, Any]) -> dict[str, Place]:
    """Each host's place under a release from its record, or under none. A target of None leaves the host as it is."""
    moving = [name for name in hosts if targets.get(name, {}) is not None]
    wanted = {name: group.of(targets.get(name)) for name in moving}
    for name, its in wanted.items():
        members = [node["name"] for node in its["nodes"]] if its else []
        _require_whole(members, hosts)
        if len({record.label(targets[member]) for member in members}) > 1:
            cause = (
                f"{name} would go back to {record.label(targets[name])}, and not all of {', '.join(members)} with it."
            )
            raise Refusal(cause, "Name one release with vllm_pivot_rollback_to, or pivot.")
    return places(hosts, inventory, wanted)


def places(hosts: Hosts, inventory: Mapping[str, list[str]], wanted: Mapping[str, Group | None]) -> dict[str, Place]:
    found = {}
    for name, new in wanted.items():
        old = group.of(hosts[name]["state"]["record"]["current"])
        former = [node["name"] for node in old["nodes"]] if old else []
        # A node that has been taken out of the inventory is gone for good.
        _require_whole([member for member in former if member in inventory["all"]], hosts)
        if old and new and group.seat(old) != group.seat(new):
            cause = f"{name} serves in the group {old['name']}, under another head, address or port."
            raise Refusal(
                cause, f"Pivot {', '.join(former)} as single hosts first, or run the remove playbook on them."
            )
        found[name] = Place(
            group=new,
            head=new["nodes"][0]["name"] if new and new["rank"] else "",
            former_head=former[0] if old and old["rank"] and not new else "",
        )
    return found


def shared(requests: Mapping[str, dict[str, Any]], placed: Mapping[str, Place], hosts: Hosts) -> dict[str, Any]:
    """The requests, with the head's for every node of a group."""
    result = dict(requests)
    for head, place in placed.items():
        if not place["group"] or place["head"]:
            continue
        members, request = [node["name"] for node in place["group"]["nodes"]], requests[head]
        for member, key in ((member, key) for member in members for key in COMMON):
            if requests[member][key] != request[key]:
                cause = f"{head} and {member} are one replica, and their variables give them a different `{key}`."
                raise Refusal(cause, "Set the pivot's variables for the whole group.")
        if not (request["is_layout_open"] and hosts[head]["state"]["gpus"]):
            Layout.parse(request["layout"]).share(len(members))
        engines = [_engines(hosts[member]) for member in members]
        source = request["engine"]["source"]
        if source in engines[0] and not all(source in each for each in engines):
            source = engines[0][source]  # a new node installs what the head has kept
        common = {**request, "engine": {**request["engine"], "source": source}}
        result.update({member: copy.deepcopy(common) for member in members})
    return result


def agreed(row: Mapping[str, Any], staged: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """A node's row of the report, given what vllm_release answered on each node of its group."""
    if row["outcome"] not in ("staged", "unchanged") or not all("id" in each for each in staged.values()):
        return dict(row)  # the node that failed stops the rollout
    if len({each["id"] for each in staged.values()}) > 1:
        listed = ", ".join(f"{name} has {each['label']}" for name, each in staged.items())
        note = f"The group's nodes staged different releases: {listed}. Give them the same engine, account and folders."
        return {**row, "outcome": "failed", "notes": [*row["notes"], note]}
    return {**row, "outcome": "unchanged" if all(each["up_to_date"] for each in staged.values()) else "staged"}


def worker_row(row: Mapping[str, Any], place: Place, rows: Hosts, followed: Mapping[str, Any]) -> dict[str, Any]:
    """A worker's row once its head has had its turn. `followed` is what vllm_release answered on it."""
    name = place["head"] or place["former_head"]
    head, serving = rows[name], followed.get("serving", row["serving"])
    if followed.get("failed"):
        return {**row, "outcome": "lost", "serving": "unknown", "notes": [*row["notes"], followed["msg"]]}
    if not place["head"]:
        return {**row, "serving": serving}
    notes = [f"a worker of {name}, where the gates run", *(f"drift: {each}" for each in followed.get("drift", []))]
    is_astray = head["outcome"] == "switched" and (serving != head["serving"] or followed["drift"])
    outcome = "failed" if is_astray else "lost" if head["outcome"] == "switching" else head["outcome"]
    return {**row, "outcome": outcome, "serving": serving, "notes": [*row["notes"], *notes]}


def _engines(host: Mapping[str, Any]) -> dict[str, str]:
    engines = (each["release"]["engine"] for each in record.served(host["state"]["record"]))
    return {engine["path"]: engine["source"] for engine in engines}


def _members(name: str, hosts: Hosts, inventory: Mapping[str, list[str]]) -> list[str]:
    if name not in inventory:
        cause = f"vllm_service_group is '{name}', and the inventory has no such group.{suggestion(name, inventory)}"
        raise Refusal(cause, "Name the inventory group whose hosts form the replica.")
    members = list(inventory[name])
    if len(members) < 2:
        raise Refusal(f"The group {name} has fewer than two hosts.", "Add some, or unset vllm_service_group.")
    _require_whole(members, hosts)
    for host, each in hosts.items():
        if (each["settings"]["group"] == name) != (host in members):
            cause = (
                f"vllm_service_group is '{name}' for some hosts, but that is not so for exactly its own: see {host}."
            )
            raise Refusal(cause, f"Set it in the variables of the group {name}.")
    return members


def _require_whole(members: list[str], hosts: Hosts) -> None:
    if absent := [member for member in members if member not in hosts]:
        cause = f"{', '.join(members)} are one replica, and this run leaves out {', '.join(absent)}."
        raise Refusal(cause, "Widen --limit to all of them, and see that each can be reached.")


def _node(name: str, host: Mapping[str, Any]) -> Node:
    interfaces, interface, address = (
        host["state"]["interfaces"],
        *(host["settings"][key] for key in ("interface", "address")),
    )
    if interface not in interfaces:
        cause = f"{name} has no interface '{interface}'." if interface else f"No interface is named for {name}."
        known = f"It has {', '.join(interfaces)}." if interfaces else "Install iproute2 there."
        raise Refusal(cause, f"Set vllm_service_node_interface to one on the group's private network. {known}")
    if not 1024 <= int(host["settings"]["port"]) < 65535:
        raise Refusal(f"vllm_service_node_port is {host['settings']['port']}.", "Choose one from 1024 to 65534.")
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


def _require_alike(name: str, members: Hosts, nodes: list[Node]) -> None:
    if len({node["address"] for node in nodes}) < len(nodes):
        listed = ", ".join(f"{node['name']} {node['address']}" for node in nodes)
        raise Refusal(f"Nodes of the group {name} share an address: {listed}.", "Give each its own.")
    for what, describe in (("cards", _cards), ("systems", _system)):
        if len(set((found := {member: describe(host) for member, host in members.items()}).values())) > 1:
            listed = "; ".join(f"{member} has {text}" for member, text in found.items())
            raise Refusal(f"The {what} in the group {name} differ: {listed}.", "A replica needs hosts of one kind.")


def _cards(host: Mapping[str, Any]) -> str:
    hardware = Hardware(host["state"]["gpus"]).limited_to([int(index) for index in host["settings"]["gpus"]])
    sizes = sorted({round((gpu["memory_mib"] or 0) / 1024) for gpu in hardware.gpus})
    return f"{hardware.label} of {' and '.join(map(str, sizes))} GiB" if hardware.gpus else "none"


def _system(host: Mapping[str, Any]) -> str:
    """Whatever would give a node another engine."""
    state = host["state"]
    builds = ""
    if state["gpus"]:
        builds = f", with a driver for {'/'.join(filter(None, cuda.variants('', state['gpus'][0]['driver'])))}"
    return f"{state['system']['id']} {state['system']['version']} on {state['machine']}{builds}"
