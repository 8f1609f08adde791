"""An engine's files, and how to tell that one has changed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from .._base import fs
from .receipts import INVENTORY, RECEIPT


def walk(folder: Path, under: str) -> Iterator[tuple[str, str]]:
    """Each file with a stamp that any write changes. Python rewrites bytecode by itself, so that is left out."""
    pending = [under]
    while pending:
        prefix = pending.pop()
        with contextlib.suppress(FileNotFoundError), os.scandir(f"{folder}/{prefix}") as entries:
            for entry in entries:
                name = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending += [] if entry.name == "__pycache__" else [f"{name}/"]
                elif name not in (INVENTORY, RECEIPT, ".lock"):
                    status = entry.stat(follow_symlinks=False)
                    yield name, f"{status.st_size} {status.st_ctime_ns}"


def content(path: Path) -> str:
    if path.is_symlink():
        return f"-> {os.readlink(path)}"
    return fs.digest(path)[:32] if path.is_file() else "not a file"
