"""Which files of a repository's folder have been proved, and which of them this collection put there."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._base import fs
from .manifest import Entry

FORMAT = 1
MISSING = "missing"
UNPROVED = "changed since it was verified"
LFS_POINTER = b"version https://git-lfs"


class Ledger:
    def __init__(self, root: Path, path: Path) -> None:
        self._root, self._path = os.path.realpath(root), path
        stored = fs.read_notes(path, FORMAT)
        # By the file that links lead to, so that commits which share a blob share its proof.
        self._proofs: dict[str, str] = stored.get("proofs", {})
        self.ours: set[str] = set(stored.get("ours", []))  # relative to the root
        self.refs: dict[str, str] = stored.get("refs", {})  # as this collection last wrote them
        # Whether a token was used here. Version 0.4.0 did not note that.
        self.is_private: bool | None = stored.get("is_private")
        self.readers: dict[str, list[Any]] = stored.get("readers", {})  # each host's service accounts

    def save(self) -> None:
        noted = {"refs": self.refs, "is_private": self.is_private, "readers": self.readers}
        fs.write_json(self._path, {"format": FORMAT, "proofs": dict(self._proofs), "ours": sorted(self.ours), **noted})

    def glance(self, path: Path, entry: Entry) -> str | None:
        """What is wrong with the file, as far as that shows without hashing it."""
        if not os.path.exists(path) or not stat.S_ISREG((status := path.stat()).st_mode):
            return MISSING
        if status.st_size != entry["size"]:
            with path.open("rb") as file:
                if file.read(len(LFS_POINTER)) == LFS_POINTER:
                    return "an LFS pointer"
            return "cut short" if status.st_size < entry["size"] else "too long"
        return None if self._proofs.get(self._key(path)) == _proof(status, entry["hash"]) else UNPROVED

    def examine(self, path: Path, entry: Entry) -> str | None:
        """Hashes a file of the right size."""
        before = path.stat()
        if matches(path, entry):
            self._proofs[self._key(path)] = _proof(before, entry["hash"])
            return None
        if (proved := self._proved(path))[:1] == [entry["hash"]]:
            self._proofs[self._key(path)] = f"void {proved[1]}"  # which file it was stays known
        return "wrong bytes"

    def vouch(self, path: Path, entry: Entry) -> None:
        self._proofs[self._key(path)] = _proof(path.stat(), entry["hash"])

    def is_untouched(self, path: Path) -> bool:
        """Whether it still is what was proved, for whichever commit."""
        return self._proved(path)[1:] == _proof(path.stat(), "any").split()[1:]

    def is_same_file(self, path: Path) -> bool:
        """Whether it is the file that was once proved, even if damaged, and not another under its name."""
        return self._proved(path)[1:2] == [str(path.stat().st_ino)]

    @contextlib.contextmanager
    def keeping_proof(self, path: Path) -> Iterator[None]:
        """Around a change of permissions, which moves the ctime."""
        was_untouched = self.is_untouched(path)
        yield
        if was_untouched:
            self._proofs[self._key(path)] = _proof(path.stat(), self._proved(path)[0])

    def forget(self, name: str) -> None:
        self._proofs.pop(name, None)
        self.ours.discard(name)

    def _proved(self, path: Path) -> list[str]:
        return self._proofs.get(self._key(path), "").split()

    def _key(self, path: Path) -> str:
        return os.path.relpath(os.path.realpath(path), self._root)


def matches(path: Path, entry: Entry) -> bool:
    if path.stat().st_size != entry["size"]:
        return False
    algorithm = "sha256" if len(entry["hash"]) == 64 else "sha1"
    return fs.digest(path, algorithm, b"" if entry["lfs"] else b"blob %d\0" % entry["size"]) == entry["hash"]


def _proof(status: os.stat_result, digest: str) -> str:
    # ctime, unlike mtime, cannot be put back after an edit.
    return f"{digest} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
