"""The files in which a host keeps its state: records, units, boot links and the gateway's settings."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Any

from .._base import fs


class Disk:
    def read_bytes(self, path: Path) -> bytes | None:
        """None for a file that is not there."""
        with contextlib.suppress(FileNotFoundError):
            return path.read_bytes()
        return None

    def write(self, path: Path, content: str | bytes, mode: int = 0o644) -> bool:
        """Atomic and durable. Returns whether the file changed."""
        return fs.write(path, content, mode)

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)

    def remove_if_empty(self, folder: Path) -> None:
        with contextlib.suppress(OSError):
            folder.rmdir()

    def exists(self, path: Path) -> bool:
        return path.exists()

    def is_link(self, path: Path) -> bool:
        return path.is_symlink()

    def glob(self, folder: Path, pattern: str) -> list[Path]:
        return sorted(folder.glob(pattern))

    def written_at(self, path: Path) -> float:
        return path.stat().st_mtime

    def free_bytes(self, folder: Path) -> int:
        return fs.free_bytes(folder)

    def locked(self, path: Path) -> contextlib.AbstractContextManager[None]:
        return fs.locked(path)

    def read(self, path: Path) -> str:
        """Empty for a file that is not there."""
        return (self.read_bytes(path) or b"").decode(errors="replace")

    def read_json(self, path: Path) -> Any:
        data = self.read_bytes(path)
        return None if data is None else json.loads(data)

    def write_json(self, path: Path, value: Any, mode: int = 0o644) -> None:
        self.write(path, fs.as_json(value), mode)

    def diff(self, path: Path, text: str) -> dict[str, str]:
        """The change from a file's content to `text`, as --diff shows it."""
        return {"before_header": str(path), "before": self.read(path), "after_header": str(path), "after": text}
