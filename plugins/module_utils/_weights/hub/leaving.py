"""What becomes of a cache when the collection is uninstalled from a host."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Container, Sequence
from pathlib import Path

from ..._base import fs
from ..._base.pruning import Findings
from ..._host.peers import Peers
from . import access, prune
from .manifest import NOTES
from .store import Store

STAY = "weights stay unless vllm_pivot_uninstall_weights is true"


def leave(
    cache_dir: Path,
    keep: Container[Path],
    peers: Peers,
    users: Sequence[str],
    findings: Findings,
    *,
    delete: bool,
    dry_run: bool,
) -> None:
    """`users` are the accounts that are about to be deleted."""
    if delete:
        prune.prune(cache_dir, keep, peers, findings, dry_run=dry_run)
    for notes in sorted(cache_dir.glob(f"models--*/{NOTES}")):
        store = Store(notes.parent)
        if not delete:
            findings.spare(store.root, STAY)
        if dry_run or not os.access(notes, os.W_OK):
            continue
        with fs.locked(store.lock):
            for commit in store.commits():
                store.claim(commit).unlink(missing_ok=True)
            if not any(
                peers.objection(store.folder(each), cache_dir, store.claim(each).parent) for each in store.commits()
            ):
                _shut_out(store, access.accounts(users))
        if delete and not store.commits():
            _forget(store)


def _shut_out(store: Store, readers: Sequence[access.Account]) -> None:
    """The next account that gets one of their ids must not be able to read what was fetched with a token."""
    ledger = store.ledger()
    if not ledger.is_private:
        return
    for path in (store.root / name for name in ledger.ours):
        if path.is_file() and not path.is_symlink():
            with ledger.keeping_proof(path):
                access.revoke(path, readers)
    ledger.save()


def _forget(store: Store) -> None:
    """Files that were moved aside are the operator's."""
    for path in store.notes.iterdir():
        if path != store.aside:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for folder, _folders, _names in os.walk(store.root, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
