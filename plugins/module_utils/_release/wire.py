"""How the nodes of a group learn each other's state: connect, read one JSON object, done.

A node reads nothing from a caller, so there is no request that could make it do anything.
"""

from __future__ import annotations

import contextlib
import json
import socket
import threading
from collections.abc import Collection
from typing import Any

from .group import Group, Node, own_node

PATIENCE = 3
LONGEST = 64 << 10


class Beacon:
    def __init__(self, group: Group) -> None:
        self._listener = socket.create_server((own_node(group)["address"], group["port"] + 1))
        self._offer: tuple[bytes, Collection[str]] = (b"", ())
        threading.Thread(target=self._serve, daemon=True).start()

    def show(self, state: Any, to: Collection[str]) -> None:
        self._offer = (json.dumps(state).encode(), to)

    def _serve(self) -> None:
        while True:
            with contextlib.suppress(OSError):
                connection, (caller, _port) = self._listener.accept()
                with connection:
                    text, allowed = self._offer
                    connection.settimeout(PATIENCE)
                    connection.sendall(text if caller in allowed else b"")


def ask(group: Group, node: Node) -> Any:
    """None if the node does not answer."""
    source = (own_node(group)["address"], 0)
    with contextlib.suppress(OSError, ValueError):
        connection = socket.create_connection((node["address"], group["port"] + 1), PATIENCE, source)
        with connection, connection.makefile("rb") as reply:
            state = json.loads(reply.read(LONGEST))
        return state if isinstance(state, dict) else None
    return None
