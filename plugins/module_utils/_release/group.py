"""A replica that spans hosts, on vLLM's own multi-node mode. The first node is its head, and the rest are workers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from .layout import Layout


class Node(TypedDict):
    name: str  # in the inventory
    address: str
    interface: str


class Group(TypedDict):
    name: str
    nodes: list[Node]  # by rank
    rank: int  # of this host
    port: int  # where the ranks meet. Each node tells its state on the next one.
    may_listen_anywhere: bool


def of(deployment: Mapping[str, Any] | None) -> Group | None:
    found: Group | None = deployment["release"].get("group") if deployment else None
    return found


def is_worker(deployment: Mapping[str, Any] | None) -> bool:
    group = of(deployment)
    return bool(group and group["rank"])


def own_node(group: Group) -> Node:
    return group["nodes"][group["rank"]]


def seat(group: Group) -> tuple[str, str, int]:
    """What a node cannot change while it serves: whom it follows, and where it is asked."""
    return group["nodes"][0]["address"], own_node(group)["address"], group["port"]


def identity(group: Group) -> list[Any]:
    """The part of a release's id, which is the same on every node."""
    return [group["port"], *([node["address"], node["interface"]] for node in group["nodes"])]


def arguments(group: Group, layout: Layout) -> list[str]:
    head = group["nodes"][0]["address"]
    return [
        f"--nnodes={len(group['nodes'])}",
        f"--node-rank={group['rank']}",
        f"--master-addr={head}",
        f"--master-port={group['port']}",
        "--distributed-executor-backend=mp",
        *([f"--data-parallel-address={head}"] if layout.dp > 1 else []),
        *(["--headless"] if group["rank"] else []),
    ]
