"""The gateway's runtime API."""

from __future__ import annotations

import socket
from pathlib import Path

from .._base.errors import Refusal
from . import paths

UNIT = "vllm-gateway.service"


class Haproxy:
    def ask(self, command: str) -> str:
        try:
            return ask(paths.GATEWAY_SOCKET, command)
        except OSError as error:
            remedy = f"See `journalctl -u {UNIT}`, and run `systemctl restart {UNIT}`."
            raise Refusal(f"The gateway does not answer: {error}.", remedy) from error


def ask(admin_socket: Path, command: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(10)
        connection.connect(str(admin_socket))
        connection.sendall(command.encode() + b"\n")
        with connection.makefile() as reply:
            return reply.read()
