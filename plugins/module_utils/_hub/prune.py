"""Removes snapshots from a cache: only files that the collection fetched, and that nothing else uses."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from .. import _files
from .._errors import Refusal
from .._pruning import Findings, bytes_under
from .manifest import NOTES
from .store import Store


def prune(cache_dir: Path, keep: Collection[Path], findings: Findings, *, dry_run: bool) -> None:
    """`keep` holds the real paths of snapshots."""

    def refuse() -> None:
        raise Refusal("a download into it is under way")

    for notes in sorted(cache_dir.glob(f"models--*/{NOTES}")):
        store = Store(notes.parent.resolve())
        if not os.access(notes, os.W_OK):
            findings.spare(store.root, "this host cannot write there")
            continue
        try:
            with _files.locked(store.lock, refuse) if store.lock.exists() or not dry_run else contextlib.nullcontext():
                _prune_repository(store, keep, findings, dry_run)
        except Refusal as refusal:
            findings.spare(store.root, refusal.cause)


def _prune_repository(store: Store, keep: Collection[Path], findings: Findings, dry_run: bool) -> None:
    ledger = store.ledger()
    unused = [commit for commit in store.commits() if store.folder(commit).resolve() not in keep]
    going = [commit for commit in unused if not _is_used_elsewhere(store, commit, findings)]
    ours = [store.root / name for name in sorted(ledger.ours) if os.path.lexists(store.root / name)]
    links = {commit: [p for p in ours if store.folder(commit) in p.parents and p.is_symlink()] for commit in going}
    leaving = {link for each in links.values() for link in each}
    staying = {path.resolve() for path in store.root.glob("snapshots/**/*") if path not in leaving}
    blobs = {path for path in ours if path.parent == store.root / "blobs" and path.resolve() not in staying}
    awaited = {e["hash"] for c in store.commits() if c not in going for e in store.manifest(c).files.values()}
    partials = [path for path in store.partials.glob("*") if path.name not in awaited]

    uncounted = {*blobs, *partials}
    for commit in going:
        hashes = {entry["hash"] for entry in store.manifest(commit).files.values()}
        freed = {path for path in uncounted if path.name in hashes}
        uncounted -= freed
        if links[commit] or freed:
            findings.remove("snapshot", store.folder(commit), sum(map(bytes_under, freed)))
    if uncounted:
        findings.remove("leftovers", store.root, sum(map(bytes_under, uncounted)))
    if dry_run:
        return

    for path in (*leaving, *blobs, *partials):
        path.unlink()
        ledger.forget(str(path.relative_to(store.root)))
    for commit in unused:
        store.claim(commit).unlink(missing_ok=True)
    for commit in going:
        _forget_commit(store, commit)
    ledger.save()


def _is_used_elsewhere(store: Store, commit: str, findings: Findings) -> bool:
    mine = store.claim(commit)
    if others := sorted(path.name for path in mine.parent.glob("[!.]*") if path != mine):
        findings.spare(store.folder(commit), f"it is claimed by {', '.join(others)}, in {mine.parent}")
    return bool(others)


def _forget_commit(store: Store, commit: str) -> None:
    for folder, _folders, _names in os.walk(store.folder(commit), topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    if not store.folder(commit).exists():
        # `hf cache` takes a name without its snapshot for a damaged cache.
        for ref in list(store.root.glob("refs/**/*")):
            if ref.is_file() and _files.read_text(ref).strip() == commit:
                ref.unlink()
    shutil.rmtree(store.claim(commit).parent, ignore_errors=True)
    store.manifest(commit).path.unlink()
