"""Where a release's weights come from: a commit of the Hub, or a folder of the operator's."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from .._spec.release import Snapshot, is_folder
from .folder.source import Folder
from .hub.loading import Loader
from .hub.source import Cached


class Source(Protocol):
    @property
    def cache(self) -> Path | None:
        """The folder from which the collection may prune it. None if the files are not the collection's."""

    def faults(self, loader: Loader, *, hashing: bool) -> list[str]:
        """How the files differ from what was proved. Without `hashing`, a large one that was written to counts."""

    def loss(self) -> str:
        """Why no release can go back to it, as far as that shows without hashing weights."""

    def claims(self) -> list[Path]:
        """The files that tell another host's prune that this one uses it."""

    def mounts(self) -> list[Path]:
        """The folders that a server must see to read it."""


def of(snapshot: Snapshot) -> Source:
    return (Folder if is_folder(snapshot.repo) else Cached)(Path(snapshot.path), snapshot.commit)
