"""Before a file is replaced, moves it to where neither vLLM nor prune looks, unless losing it costs nothing."""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
import time
from pathlib import Path

from ..._base import fs
from ..._base.checks import Check, check
from . import selection
from .ledger import Ledger
from .manifest import Entry
from .store import Store

CHECK = "moved aside"
# vLLM looks for some names in every subfolder.
SUFFIX = ".aside"


class Aside:
    def __init__(self, store: Store, ledger: Ledger, commit: str, *, writes: bool) -> None:
        self._store, self._ledger, self._folder, self._writes = store, ledger, store.folder(commit), writes
        self.moved: dict[str, str] = {}
        self.checks: list[Check] = []

    def make_way(self, name: str, entry: Entry, *, with_blob: bool) -> None:
        path, blob = self._folder / name, self._store.blob(entry)
        if not self._store.is_cache:
            places = [path]
        else:
            is_plain_link = path.is_symlink() and os.path.realpath(path) == os.path.realpath(blob)
            places = ([] if is_plain_link else [path]) + ([blob] if with_blob else [])
        for place in places:
            if os.path.lexists(place) and not self._is_expendable(place, name):
                self._move(place, name, f"{name} differs from the Hub's")
                self._ledger.forget(key := str(place.relative_to(self._store.root)))
                self._ledger.ours.add(key)

    def point(self, ref: Path, revision: str, commit: str) -> None:
        """Sets a branch's file. Whoever could rewrite it before, as `hf download` does, still can."""
        if (named := fs.read_text(ref).strip()) == commit:
            return
        before = ref.stat() if ref.exists() else None
        if before and self._store.is_cache and self._ledger.refs.get(revision) != named:
            self._move(ref, f"refs/{revision}", f"refs/{revision} names another commit")
        if self._writes:
            fs.write(ref, commit, stat.S_IMODE(before.st_mode) if before else 0o644)
            self._ledger.refs[revision] = commit
            if before:
                _give(ref, before)

    def _is_expendable(self, path: Path, name: str) -> bool:
        if path.is_symlink() or str(path.relative_to(self._store.root)) not in self._ledger.ours:
            return False
        return self._ledger.is_untouched(path) or (selection.has_weights([name]) and self._ledger.is_same_file(path))

    def _move(self, path: Path, name: str, why: str) -> None:
        if str(path) in self.moved:
            return
        target = self._store.aside
        if self._writes:
            target.mkdir(parents=True, exist_ok=True)
            # Only the file's owner may enter, since its old folder may have been what kept others out.
            folder = Path(tempfile.mkdtemp(dir=target, prefix=time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime())))
            target, status = folder / f"{Path(name).name}{SUFFIX}", path.lstat()
            if path.is_symlink():
                target.symlink_to(path.parent.resolve() / os.readlink(path))
                _give(target, status)
                path.unlink()
            else:
                path.rename(target)
            _give(folder, status)
        self.moved[str(path)] = str(target)
        detail = f"{why}, so {path} {'was moved to' if self._writes else 'would be moved into'} {target}."
        self.checks.append(
            check(CHECK, "warn", detail, "Delete it there once you do not need it." if self._writes else "")
        )


def _give(path: Path, like: os.stat_result) -> None:
    with contextlib.suppress(PermissionError):  # only root can, and not on every shared storage
        os.lchown(path, like.st_uid, like.st_gid)
