"""A file system as a program sees it: the host's own, or an unpacked image."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

MOST_LINKS = 40


@dataclass(frozen=True)
class Root:
    path: Path = Path("/")

    @property
    def is_host(self) -> bool:
        return self.path == Path("/")

    def locate(self, name: str | Path) -> Path:
        """Where that lies on the host. An absolute link in an image starts again at the image's own top."""
        found, left, links = self.path, list(Path("/", name).parts[1:]), 0
        while left:
            part = left.pop(0)
            if part == "..":
                found = found if found == self.path else found.parent
            elif (found / part).is_symlink() and (links := links + 1) <= MOST_LINKS:
                target = Path(os.readlink(found / part))
                found = self.path if target.is_absolute() else found
                left[:0] = target.parts[target.is_absolute() :]
            else:
                found = found / part
        return found

    def mount_point(self, path: Path) -> Path:
        """Where a sandbox mounts the host's `path`. On the host's own root, that keeps its name, links and all."""
        return path if self.is_host else self.locate(path)

    def name_of(self, path: Path) -> str:
        """The other way round."""
        return str("/" / path.relative_to(self.path))

    def which(self, program: str, search_path: str) -> str | None:
        names = [program] if "/" in program else [f"{folder}/{program}" for folder in search_path.split(":") if folder]
        return next((each for each in names if (it := self.locate(each)).is_file() and os.access(it, os.X_OK)), None)


HOST = Root()
