"""A commit's file list as the Hub gave it, and which of the files on disk have been proved against it."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import TypedDict

from .. import _files
from .._errors import Refusal

FORMAT = 1


class Entry(TypedDict):
    size: int
    # SHA-256 for large files, git's blob SHA-1 for the rest: the Hub lists one or the other.
    hash: str


class Manifest:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        self.folder = folder
        stored = _files.read_json(path) or {}
        usable = stored.get("format") == FORMAT
        self.files: dict[str, Entry] = stored["files"] if usable else {}
        self.proved: dict[str, list[int]] = stored["proved"] if usable else {}

    def set_listing(self, files: dict[str, Entry]) -> None:
        for name in files:
            if name.startswith("/") or ".." in PurePosixPath(name).parts:
                raise Refusal(
                    f"The listing names a file outside the repository: {name!r}.", "Do not use this endpoint."
                )
        self.files = files

    def save(self) -> None:
        _files.write_json(self.path, {"format": FORMAT, "files": self.files, "proved": self.proved})

    def unsound(self, names: list[str], *, rehash: bool = False) -> list[str]:
        """Those that are missing or differ from the listing. A proved file is trusted until it changes."""
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            sound = list(pool.map(lambda name: self._is_sound(name, rehash), names))
        return [name for name, good in zip(names, sound) if not good]

    def _is_sound(self, name: str, rehash: bool) -> bool:
        entry, path = self.files[name], self.folder / name
        known = self.proved.pop(name, None)
        if not path.is_file() or (status := path.stat()).st_size != entry["size"]:
            return False
        # ctime, unlike mtime, cannot be put back after an edit.
        signature = [status.st_ino, status.st_mtime_ns, status.st_ctime_ns]
        if (rehash or known != signature) and _hash(path, entry) != entry["hash"]:
            return False
        self.proved[name] = signature
        return True


def _hash(path: Path, entry: Entry) -> str:
    if len(entry["hash"]) == 64:
        return _files.digest(path)
    return _files.digest(path, "sha1", prefix=b"blob %d\0" % entry["size"])
