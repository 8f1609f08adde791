"""What a folder of the operator's holds. Its hashes are remembered outside it, since it is never written to."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..._base import fs
from ..._base.errors import Refusal
from ..._base.progress import Meter, Report, silent
from ..._host import paths
from ..hub import selection
from ..hub.manifest import MAX_FILES

FORMAT = 1
PARALLEL_HASHES = 16
VERSIONS_KEPT = 25
UNREAD = "unread"  # in place of a hash
# A trainer writes its checkpoints beside the finished model, and goes on doing so while that serves.
NOT_THE_MODEL = re.compile(r"\..*|__pycache__|checkpoint-\d+|global_step\d+|wandb|lost\+found")
STILL_COPYING = "Wait until the copy has finished, or copy it again."

Hashes = dict[str, str]  # by a file's name, its size and its SHA-256


class Content:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stamps = dict(_walk(folder))
        self._memory = paths.FOLDERS / f"{fs.fingerprint(str(folder))[:16]}.json"
        stored = fs.read_notes(self._memory, FORMAT)
        self._hashed: dict[str, list[str]] = stored.get("hashed", {})
        self._versions: dict[str, Hashes] = dict(stored.get("versions", []))

    def hashes(self, largest: float = float("inf"), report: Report = silent) -> Hashes:
        """Reads the files that were written since they were last hashed. One above `largest` bytes is UNREAD."""
        written = [name for name, stamp in self.stamps.items() if self._hashed.get(name, [""])[0] != stamp]
        self._read([name for name in written if self._size(name) <= largest], report)
        known = {name: content for name, (stamp, content) in self._hashed.items() if self.stamps.get(name) == stamp}
        return {name: f"{self._size(name)} {known.get(name, UNREAD)}" for name in sorted(self.stamps)}

    def version(self, wanted: str) -> Hashes | None:
        """What it held when it had that digest, if that is remembered."""
        return self._versions.get(wanted)

    def forget(self) -> None:
        self._hashed = {}

    def remember(self, hashes: Hashes) -> None:
        others = [pair for pair in self._versions.items() if pair[0] != digest(hashes)]
        versions = [*others, (digest(hashes), hashes)][-VERSIONS_KEPT:]
        hashed = {name: self._hashed[name] for name in hashes}
        with contextlib.suppress(OSError):  # a release must start on a full disk
            fs.write_json(self._memory, {"format": FORMAT, "hashed": hashed, "versions": versions}, 0o600)

    def _size(self, name: str) -> int:
        return int(self.stamps[name].split()[0])

    def _read(self, names: list[str], report: Report) -> None:
        if not names:
            return
        meter, done = Meter(f"hashing {self.folder}", sum(map(self._size, names)), report), 0
        meter.show(done)
        with ThreadPoolExecutor(min(PARALLEL_HASHES, os.cpu_count() or 1)) as pool:
            for name, content in zip(names, pool.map(lambda name: fs.digest(self.folder / name), names)):
                self._hashed[name] = [self.stamps[name], content]
                meter.show(done := done + self._size(name))
        if moving := differing(self.stamps, dict(_walk(self.folder))):
            raise Refusal(f"{self.folder / moving[0]} is still being written.", STILL_COPYING)


def digest(hashes: Hashes) -> str:
    """As long as a commit, whose place it takes."""
    return fs.fingerprint(hashes)[:40]


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    return sorted(name for name in {*one, *other} if one.get(name) != other.get(name))


def _walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Each file that a server may read, with a stamp that any write changes."""
    count = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not NOT_THE_MODEL.fullmatch(name)]
        if (count := count + len(names) + len(folders)) > MAX_FILES:
            raise Refusal(f"{folder} has more than {MAX_FILES:,} files.", "Name the folder of one model.")
        for path in (Path(parent, name) for name in names if not NOT_THE_MODEL.fullmatch(name)):
            name = str(path.relative_to(folder))
            with contextlib.suppress(FileNotFoundError):  # a copy has just renamed it
                if path.is_file() and not selection.is_unread(name):
                    status = path.stat()
                    yield name, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
