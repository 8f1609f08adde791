"""Tells one build of an engine from another by its packages' content, whoever installed or changed them."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._base import fs
from .._base.errors import Refusal
from .._host import paths
from . import environment, integrity

FORMAT = 1
# The rest of a dist-info folder says when and how it was installed, which differs between hosts.
METADATA = ("METADATA", "entry_points.txt")
SOURCES = (".py", ".so", ".json", ".jinja")


class Build:
    """What an environment holds at this moment."""

    def __init__(self, folder: Path, *, remember: bool = False) -> None:
        """`remember` stores the hashes, so that the next look reads only the files that were written since."""
        self.folder = folder
        self._remember = remember
        self._stamps = dict(_walk(folder))

    @property
    def exists(self) -> bool:
        return "bin/vllm" in self._stamps

    @property
    def version(self) -> str | None:
        with contextlib.suppress(Refusal):
            return environment.describe(self.folder)["version"]
        return None

    @cached_property
    def digest(self) -> str:
        return fs.fingerprint(self._contents())[:32]

    def is_untouched_since(self, time: str) -> bool:
        """For a build whose digest was never taken."""
        if environment.receipt(self.folder) and not integrity.edits(self.folder):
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
            for name, content in zip(unread, pool.map(lambda name: integrity.content(self.folder / name), unread)):
                hashed[name] = [stamps[name], content]
        hashed = {name: hashed[name] for name in others}
        if unread and self._remember:
            with contextlib.suppress(OSError):  # an engine must start on a full disk
                fs.write(memory, json.dumps({"format": FORMAT, "files": hashed}))
        return {name: (hashed.get(name) or installed[name])[1] for name in stamps}


def _walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Each file with its stamp. Those outside the environment go by their whole path."""
    yield from (each for each in integrity.walk(folder, "bin/") if each[0] == "bin/vllm")
    for packages in folder.glob("lib/python*/site-packages"):
        if packages.parent.is_symlink():  # conda's second name for it
            continue
        yield from integrity.walk(folder, f"{packages.relative_to(folder)}/")
        for tree in _linked_sources(packages):
            for name, stamp in integrity.walk(tree, ""):
                if name.endswith(SOURCES) and "/." not in f"/{name}":
                    yield f"{tree}/{name}", stamp


def _linked_sources(packages: Path) -> Iterator[Path]:
    """Where a `git pull` changes a package that was installed as editable, or linked."""
    yield from (path.resolve() for path in packages.iterdir() if path.is_symlink() and path.is_dir())
    for origin in packages.glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if (found := fs.read_json(origin))["dir_info"]["editable"]:
                project = Path(unquote(urlsplit(found["url"]).path))
                package = project / origin.parent.name.partition("-")[0]
                yield package if package.is_dir() else project


def _counts(name: str) -> bool:
    return ".dist-info/" not in name or name.endswith(METADATA)


def _written(path: Path) -> float:
    """uv links one file into many environments, and each new link moves its ctime."""
    status = path.lstat()
    return status.st_mtime if status.st_nlink > 1 else status.st_ctime
