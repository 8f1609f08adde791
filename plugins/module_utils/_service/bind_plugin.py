"""A vLLM plugin, copied to each host. It keeps torch's rendezvous to the address that it was given.

Left alone, torch's TCPStore listens on every interface, and whoever reaches it can run code in the engine.
"""

from __future__ import annotations

import errno
import importlib
import socket
from typing import Any

POSITIONS = ("host_name", "port", "world_size", "is_master", "timeout", "wait_for_workers", "multi_tenant")


def register() -> None:
    store = importlib.import_module("torch.distributed").TCPStore
    original = store.__init__

    def bound(self: Any, *positional: Any, **named: Any) -> None:
        given = {**dict(zip((*POSITIONS, "master_listen_fd", "use_libuv"), positional)), **named}
        if given.get("is_master") and given.get("master_listen_fd") is None:
            at = given["host_name"], given["port"]
            family = socket.AF_INET6 if ":" in given["host_name"] else socket.AF_INET
            try:
                listener = socket.create_server(at, family=family, backlog=socket.SOMAXCONN)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:  # that one is torch's to judge: it may share its own listener
                    raise
            else:
                given["port"] = listener.getsockname()[1]
                given["master_listen_fd"] = listener.detach()
        original(self, **given)

    store.__init__ = bound
