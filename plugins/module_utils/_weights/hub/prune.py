"""Removes snapshots from a cache: only files that the collection fetched, and that nothing else uses."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Container
from pathlib import Path

from ..._base import fs
from ..._base.errors import Refusal
from ..._base.progress import some
from ..._base.pruning import Findings, bytes_under
from ..._host.peers import Peers
from . import selection
from .ledger import matches
from .manifest import NOTES
from .store import Store


def prune(cache_dir: Path, keep: Container[Path], peers: Peers, findings: Findings, *, dry_run: bool) -> None:
    """`keep` holds the folders that this host needs."""

    def refuse() -> None:
        raise Refusal("a download or another host's prune is at work there")

    for notes in sorted(cache_dir.glob(f"models--*/{NOTES}")):
        store = Store(notes.parent.resolve())
        if not os.access(notes, os.W_OK):
            findings.spare(store.root, "this host cannot write there")
            continue
        try:
            with fs.locked(store.lock, refuse) if store.lock.exists() or not dry_run else contextlib.nullcontext():
                _prune_repository(store, keep, peers, findings, dry_run)
        except Refusal as refusal:
            findings.spare(store.root, refusal.cause)


def _prune_repository(store: Store, keep: Container[Path], peers: Peers, findings: Findings, dry_run: bool) -> None:
    ledger = store.ledger()
    unused = [commit for commit in store.commits() if store.folder(commit) not in keep]
    going = [commit for commit in unused if not _is_used_elsewhere(store, commit, peers, findings)]
    ours = [store.root / name for name in sorted(ledger.ours) if os.path.lexists(store.root / name)]
    links = {commit: _unedited_links(store, commit, ours, findings) for commit in going}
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


def _is_used_elsewhere(store: Store, commit: str, peers: Peers, findings: Findings) -> bool:
    if reason := peers.objection(store.folder(commit), store.root.parent, store.claim(commit).parent):
        findings.spare(store.folder(commit), reason)
    return bool(reason)


def _unedited_links(store: Store, commit: str, ours: list[Path], findings: Findings) -> list[Path]:
    """An editor writes through the link, into the blob. Weights are too large to hash, and not edited by hand."""
    folder, edited = store.folder(commit), []
    links = [path for path in ours if folder in path.parents and path.is_symlink()]
    for name, entry in store.manifest(commit).files.items():
        path = folder / name
        if path in links and path.exists() and not (selection.has_weights([name]) or matches(path, entry)):
            edited.append(name)
            links.remove(path)
    if edited:
        findings.spare(folder, f"someone has edited {some(edited)} there. Delete that by hand")
    return links


def _forget_commit(store: Store, commit: str) -> None:
    for folder, _folders, _names in os.walk(store.folder(commit), topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    shutil.rmtree(store.claim(commit).parent, ignore_errors=True)
    if store.folder(commit).exists():
        return  # someone else's files are left, and only the manifest shows that they are not the whole model
    # `hf cache` takes a name without its snapshot for a damaged cache.
    for ref in list(store.root.glob("refs/**/*")):
        if ref.is_file() and fs.read_text(ref).strip() == commit:
            ref.unlink()
    store.manifest(commit).path.unlink()
