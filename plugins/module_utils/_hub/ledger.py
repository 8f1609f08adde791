"""Which files of a repository's folder have been proved, and which of them this collection put there."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from .. import _files
from .manifest import Entry

FORMAT = 1
MISSING = "missing"
UNPROVED = "changed since it was verified"
LFS_POINTER = b"version https://git-lfs"


class Ledger:
    def __init__(self, root: Path, path: Path) -> None:
        self._root, self._path = os.path.realpath(root), path
        stored = _files.read_notes(path, FORMAT)
        # By the file that links lead to, so that commits which share a blob share its proof.
        self._proofs: dict[str, str] = stored.get("proofs", {})
        self.ours: set[str] = set(stored.get("ours", []))  # relative to the root

    def save(self) -> None:
        _files.write_json(self._path, {"format": FORMAT, "proofs": dict(self._proofs), "ours": sorted(self.ours)})

    def glance(self, path: Path, entry: Entry) -> str | None:
        """What is wrong with the file, as far as that shows without hashing it."""
        if not os.path.exists(path) or not stat.S_ISREG((status := path.stat()).st_mode):
            return MISSING
        if status.st_size != entry["size"]:
            with path.open("rb") as file:
                if file.read(len(LFS_POINTER)) == LFS_POINTER:
                    return "an LFS pointer"
            return "cut short" if status.st_size < entry["size"] else "too long"
        return None if self._proofs.get(self._key(path)) == _proof(status, entry) else UNPROVED

    def examine(self, path: Path, entry: Entry) -> str | None:
        """Hashes a file of the right size."""
        self._proofs.pop(self._key(path), None)
        before = path.stat()
        if not matches(path, entry):
            return "wrong bytes"
        self._proofs[self._key(path)] = _proof(before, entry)
        return None

    def vouch(self, path: Path, entry: Entry) -> None:
        self._proofs[self._key(path)] = _proof(path.stat(), entry)

    def forget(self, name: str) -> None:
        self._proofs.pop(name, None)
        self.ours.discard(name)

    def _key(self, path: Path) -> str:
        return os.path.relpath(os.path.realpath(path), self._root)


def matches(path: Path, entry: Entry) -> bool:
    if path.stat().st_size != entry["size"]:
        return False
    algorithm = "sha256" if len(entry["hash"]) == 64 else "sha1"
    return _files.digest(path, algorithm, b"" if entry["lfs"] else b"blob %d\0" % entry["size"]) == entry["hash"]


def _proof(status: os.stat_result, entry: Entry) -> str:
    # ctime, unlike mtime, cannot be put back after an edit.
    return f"{entry['hash']} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
