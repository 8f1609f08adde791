"""Tells one build of an engine from another by its packages' content, whoever installed or changed them."""

from __future__ import annotations

import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property
from pathlib import Path

from .._base import fs
from .._base.errors import Refusal
from .._host import paths
from . import integrity, receipts, runtimes
from .stamps import content

FORMAT = 1
# The rest of a dist-info folder says when and how it was installed, which differs between hosts.
METADATA = ("METADATA", "entry_points.txt")


class Build:
    """What an engine holds at this moment."""

    def __init__(self, folder: Path, *, remember: bool = False) -> None:
        """`remember` stores the hashes, so that the next look reads only the files that were written since."""
        self.folder = folder
        self._remember, self._runtime = remember, runtimes.of(folder)
        self._stamps = dict(self._runtime.files())

    @property
    def exists(self) -> bool:
        return runtimes.exists(self._runtime)

    @property
    def version(self) -> str | None:
        with contextlib.suppress(Refusal):
            return runtimes.describe(self.folder)["version"]
        return None

    @cached_property
    def digest(self) -> str:
        return fs.fingerprint(self._contents())[:32]

    def is_untouched_since(self, time: str) -> bool:
        """For a build whose digest was never taken."""
        if receipts.receipt(self.folder) and not integrity.edits(self.folder):
            return True
        limit = datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp() + 1
        return all(_written(self.folder / name) < limit for name in self._stamps)

    def difference(self, version: str | None) -> str:
        """Says that this is not the build that passed, which had that version."""
        if not self.version:
            how = "vLLM is missing from it"
        elif self.version != version:
            how = f"vLLM {version} passed, and it now has {self.version}"
        else:
            newest = max(filter(_counts, self._stamps), key=lambda name: _written(self.folder / name))
            how = f"its packages have changed, and the newest file is {newest.rpartition('site-packages/')[2]}"
        return f"the engine {self.folder} is no longer the build that passed its gates: {how}"

    def _contents(self) -> dict[str, str]:
        memory = paths.BUILDS / f"{fs.fingerprint(str(self.folder))[:16]}.json"
        hashed: dict[str, list[str]] = fs.read_notes(memory, FORMAT).get("files", {})
        installed = integrity.inventory(self.folder)
        stamps = {name: stamp for name, stamp in self._stamps.items() if _counts(name)}
        others = [name for name, stamp in stamps.items() if installed.get(name, [""])[0] != stamp]
        unread = [name for name in others if hashed.get(name, [""])[0] != stamps[name]]
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for name, found in zip(unread, pool.map(lambda name: content(self.folder / name), unread)):
                hashed[name] = [stamps[name], found]
        hashed = {name: hashed[name] for name in others}
        if unread and self._remember:
            with contextlib.suppress(OSError):  # an engine must start on a full disk
                fs.write(memory, json.dumps({"format": FORMAT, "files": hashed}))
        return {name: (hashed.get(name) or installed[name])[1] for name in stamps}


def _counts(name: str) -> bool:
    return ".dist-info/" not in name or name.endswith(METADATA)


def _written(path: Path) -> float:
    """uv links one file into many environments, and each new link moves its ctime."""
    status = path.lstat()
    return status.st_mtime if status.st_nlink > 1 else status.st_ctime
