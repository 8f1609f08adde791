"""Carries what the actions have to say from Ansible's workers to the collection's callback, if that is in use.

Ansible has no such channel. This one is a file in the run's private folder, which exists only while someone listens.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from ansible import constants

# Progress goes out of date. A note and a block stay, and an ending waits until all else has been said.
# A phase is one that begins in the middle of a task.
Kind = Literal["phase", "progress", "note", "block", "ending"]


@dataclass(frozen=True)
class Message:
    kind: Kind
    host: str
    text: str
    narrow: str = ""  # the same block for a terminal on which it does not fit


def is_heard() -> bool:
    return _path().exists()


def send(message: Message) -> None:
    with _path().open("ab", buffering=0) as file:  # one write, so that no other worker's comes between
        file.write(json.dumps(asdict(message)).encode() + b"\n")


class Listener:
    def __init__(self) -> None:
        _path().write_bytes(b"")
        self._read = 0

    def messages(self) -> Iterator[Message]:
        """Those that have come since the last call."""
        with _path().open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        return (Message(**json.loads(line)) for line in lines)


def _path() -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, "modelops-vllm-messages")
