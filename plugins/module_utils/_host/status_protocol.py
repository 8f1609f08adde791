"""How the nodes of a group learn each other's state: connect, read one JSON object, done.

A node reads nothing from a caller, so there is no request that could make it do anything.
"""

from __future__ import annotations

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Collection
from typing import Any

from .._base import bounded
from .._spec.group import Group, Node

PATIENCE = 3
LONGEST = 64 << 10

# Takes the node's state, and the addresses that may read it.
Publish = Callable[[Any, Collection[str]], None]


class Nodes:
    def ask(self, group: Group, node: Node) -> Any:
        """None if the node does not answer."""
        with contextlib.suppress(OSError, ValueError):
            connection = socket.create_connection((node.address, group.port + 1), PATIENCE, (group.own_node.address, 0))
            with connection, connection.makefile("rb") as reply:
                state = bounded.parse_json("A node's state", reply.read(LONGEST))
            return state if isinstance(state, dict) else None
        return None

    def listen(self, group: Group) -> Publish:
        return _StatusServer(group).publish


class _StatusServer:
    def __init__(self, group: Group) -> None:
        self._listener = socket.create_server((group.own_node.address, group.port + 1))
        self._offer: tuple[bytes, Collection[str]] = (b"", ())
        threading.Thread(target=self._serve, daemon=True).start()

    def publish(self, state: Any, to: Collection[str]) -> None:
        self._offer = (json.dumps(state).encode(), to)

    def _serve(self) -> None:
        while True:
            with contextlib.suppress(OSError):
                connection, (caller, _port) = self._listener.accept()
                with connection:
                    text, allowed = self._offer
                    connection.settimeout(PATIENCE)
                    connection.sendall(text if caller in allowed else b"")
