"""The stand-in's ranks meet as vLLM's do. As at vLLM's worst, the loss of one makes the others hang, not exit."""

from __future__ import annotations

import select
import socket
import time
from collections.abc import Callable


def gather(address: str, port: int, workers: int) -> Callable[[], bool]:
    """Waits for the workers. What it returns tells whether all are still there."""
    listener = socket.create_server((address, port))
    connections = [listener.accept()[0] for _worker in range(workers)]
    return lambda: listener.fileno() > 0 and not select.select(connections, [], [], 0)[0]


def work_for(address: str, port: int) -> None:
    while True:
        try:
            with socket.create_connection((address, port)):
                time.sleep(86400)
        except OSError:
            time.sleep(0.1)
