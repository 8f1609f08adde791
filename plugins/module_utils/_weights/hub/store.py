"""Where one repository's files lie: in the Hub's cache layout, or in a plain folder."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._host.peers import claimant
from .ledger import Ledger
from .manifest import NOTES, Entry, Manifest, stays_inside


@dataclass(frozen=True)
class Store:
    root: Path
    is_cache: bool = True

    @property
    def notes(self) -> Path:
        return self.root / NOTES if self.is_cache else self.root / ".cache" / NOTES

    @property
    def lock(self) -> Path:
        return self.notes / "lock"

    @property
    def partials(self) -> Path:
        return self.notes / "partial"

    @property
    def aside(self) -> Path:
        return self.notes / "moved-aside"

    def folder(self, commit: str) -> Path:
        return self.root / "snapshots" / commit if self.is_cache else self.root

    def blob(self, entry: Entry) -> Path:
        return self.root / "blobs" / entry["hash"]

    def manifest(self, commit: str) -> Manifest:
        return Manifest(self.notes / "manifests" / f"{commit}.json")

    def commits(self) -> list[str]:
        return sorted(path.stem for path in self.notes.glob("manifests/*.json"))

    def ledger(self) -> Ledger:
        return Ledger(self.root, self.notes / "ledger.json")

    def ref(self, repo: str, revision: str) -> Path | None:
        """The file that holds the commit which a branch or tag last named."""
        refs = self.root / "refs" if self.is_cache else self.notes / "refs" / repo
        return refs / revision if stays_inside(revision) else None

    def claim(self, commit: str) -> Path:
        """Says that this host uses the commit, to other hosts that prune the same storage."""
        return self.notes / "users" / commit / claimant()

    def place(self, proved: Path, entry: Entry, paths: Sequence[Path], prepare: Callable[[Path], None]) -> None:
        """Moves a file to where each of `paths` shows it. A reader sees the old file or the whole new one."""
        prepare(proved)
        if self.is_cache:
            _move(proved, self.blob(entry))
            for path in paths:
                self.link(entry, path)
            return
        for path in paths[1:]:
            prepare(copy := Path(shutil.copyfile(proved, f"{proved}.copy")))
            _move(copy, path)
        _move(proved, paths[0])

    def link(self, entry: Entry, path: Path) -> None:
        self.partials.mkdir(parents=True, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        link = self.partials / f"{entry['hash']}.link"
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(self.blob(entry), path.parent))
        link.replace(path)


def _move(source: Path, target: Path) -> None:
    # Without this, a power cut could leave a proof for bytes that never reached the disk.
    with source.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
