"""A replica that spans hosts, on vLLM's own multi-node mode. The first node is its head, and the rest are workers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._base import values
from .layout import Layout

NODE_UNIT = "vllm-node.service"
# Each start of a head waits for this one, which waits for the workers of its last run. Stored units hold the name.
OLD_WORKERS_UNIT = "vllm-muster.service"


@dataclass(frozen=True)
class Node:
    name: str  # in the inventory
    address: str
    interface: str


@dataclass(frozen=True)
class Group:
    name: str
    nodes: tuple[Node, ...]  # by rank
    rank: int  # of this host
    port: int  # where the ranks meet. Each node tells its state on the next one.
    may_listen_anywhere: bool = False
    # Workers know releases by their ids, so new units for the same release need a new id on every node.
    generation: int = field(default=0, metadata=values.OPTIONAL)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Group:
        return values.from_json(cls, data, nodes=values.many(values.one(Node)))

    @property
    def head(self) -> Node:
        return self.nodes[0]

    @property
    def workers(self) -> tuple[Node, ...]:
        return self.nodes[1:]

    @property
    def own_node(self) -> Node:
        return self.nodes[self.rank]

    @property
    def names(self) -> list[str]:
        return [node.name for node in self.nodes]

    @property
    def seat(self) -> tuple[str, str, int]:
        """What a node cannot change while it serves: whom it follows, and where it is asked."""
        return self.head.address, self.own_node.address, self.port

    @property
    def identity(self) -> list[Any]:
        """The part of a release's id, which is the same on every node."""
        places = [[node.address, node.interface] for node in self.nodes]
        return [self.port, *places, *([self.generation] if self.generation else [])]

    def arguments(self, layout: Layout) -> list[str]:
        return [
            f"--nnodes={len(self.nodes)}",
            f"--node-rank={self.rank}",
            f"--master-addr={self.head.address}",
            f"--master-port={self.port}",
            "--distributed-executor-backend=mp",
            *([f"--data-parallel-address={self.head.address}"] if layout.dp > 1 else []),
            *(["--headless"] if self.rank else []),
        ]
