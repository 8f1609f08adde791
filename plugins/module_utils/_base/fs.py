"""Writing files so that a crash leaves the old content or the new, and locking them."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from . import bounded

# For the collection's own files. The largest is the manifest of a repository with 100,000 files.
STORED_LIMITS = bounded.Limits(mebibytes=128, values=3_000_000, depth=100)
MOVE_AWAY = "Move it away and run this again."


def write(path: Path, content: str | bytes, mode: int = 0o644) -> bool:
    """Returns whether the file changed. Equal content touches nothing, so it also works on a full disk."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return True


def read_text(path: Path) -> str:
    """Empty for a file that is not there."""
    try:
        if path.stat().st_size > STORED_LIMITS.size:
            raise bounded.PastLimit(f"{path} is larger than {STORED_LIMITS.mebibytes} MiB.", MOVE_AWAY)
        return path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""


def write_json(path: Path, value: Any, mode: int = 0o644) -> None:
    write(path, as_json(value), mode)


def as_json(value: Any) -> str:
    return json.dumps(value, indent=1, sort_keys=True) + "\n"


def read_json(path: Path) -> Any:
    """None for a file that is not there."""
    try:
        return bounded.read_json(path, STORED_LIMITS, MOVE_AWAY)
    except FileNotFoundError:
        return None


def read_notes(path: Path, version: int) -> dict[str, Any]:
    """Empty for a file that is missing, damaged or of another format: for what can be found out again."""
    try:
        stored = read_json(path)
    except ValueError:
        return {}
    return stored if isinstance(stored, dict) and stored.get("format") == version else {}


def fingerprint(value: Any) -> str:
    return digest_of(json.dumps(value, sort_keys=True).encode())


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(path: Path, algorithm: str = "sha256", prefix: bytes = b"") -> str:
    hashed = hashlib.new(algorithm, prefix, usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hashed.update(block)
    return hashed.hexdigest()


def link_targets(folder: Path) -> set[Path]:
    """The files that the links in a folder lead to."""
    return {each.resolve() for each in folder.rglob("*") if each.is_symlink() and each.is_file()}


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Without those that lie within another."""
    found = set(paths)
    return sorted(path for path in found if found.isdisjoint(path.parents))


def free_bytes(path: Path) -> int:
    """On the disk that holds `path`, or will."""
    return shutil.disk_usage(nearest(path)).free


def nearest(path: Path) -> Path:
    """The path itself, or the closest folder above it that exists."""
    return next(each for each in (path, *path.parents) if each.exists())


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def locked(path: Path, if_busy: Callable[[], None] | None = None) -> Iterator[None]:
    """`if_busy` is called before a wait, and can raise to avoid it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Whoever can open a lock file can hold it for ever, so only its owner may.
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    owner = os.getpid()
    try:
        if if_busy and not try_lock(descriptor):
            if_busy()
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        # Closing alone would leave the lock with any process that was forked meanwhile.
        if os.getpid() == owner:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
