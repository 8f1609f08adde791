"""Small files of notes, which must never hold up a rollback and never be lost."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from .._host.disk import Disk

T = TypeVar("T")


@dataclass(frozen=True)
class Notebook(Generic[T]):
    disk: Disk
    path: Path
    format: int
    key: str
    parse: Callable[[Any], T]

    def read(self) -> T | None:
        """None for a file that is missing, damaged or of another format."""
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if (stored := self.disk.read_json(self.path))["format"] == self.format:
                return self.parse(stored[self.key])
        return None

    def write(self, content: Any) -> None:
        if (old := self.disk.read_bytes(self.path)) and self.read() is None:
            names = (self.path.with_suffix(f".unread-{number}.json") for number in itertools.count(1))
            self.disk.write(next(name for name in names if not self.disk.exists(name)), old)
        self.disk.write_json(self.path, {"format": self.format, self.key: content})
