"""Keeps what was fetched with a token from all accounts but those that serve it."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from ..._base import fs
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._base.progress import some
from . import access
from .access import Account
from .client import Hub
from .headers import Remote
from .ledger import Ledger
from .manifest import NOTES
from .store import Store


class Privacy:
    def __init__(self, store: Store, ledger: Ledger, readers: Sequence[Account]) -> None:
        self._store, self._ledger, self._own = store, ledger, readers
        self.changed = False
        host = store.claim("any").name
        ledger.readers[host] = [list(reader) for reader in readers]
        self._hosts = {host, *(path.name for path in store.notes.glob("users/*/[!.]*"))}
        self._readers = [Account(*each) for name in sorted(self._hosts) for each in ledger.readers.get(name, [])]

    def note_token(self, hub: Hub, *, is_fetching: bool) -> None:
        """Looking for the host's own token takes the library's import, which a proved snapshot is spared."""
        ledger = self._ledger
        if ledger.is_private is None and not ledger.ours:
            ledger.is_private = False
        if not ledger.is_private and (hub.token or is_fetching or ledger.is_private is None) and hub.has_token():
            ledger.is_private = True

    def close_partials(self) -> None:
        if self._ledger.is_private:
            folder = self._store.partials
            folder.mkdir(parents=True, exist_ok=True)
            if (mode := stat.S_IMODE(folder.stat().st_mode)) & 0o007:
                folder.chmod(mode & ~0o077 | (0o070 & mode if mode & stat.S_ISGID else 0))

    def prepare(self, partial: Path) -> None:
        """Before a new file gets its name."""
        if self._ledger.is_private:
            partial.chmod(0o644)
            access.restrict(partial, self._readers, self._guests())

    def enforce(self, *, writable: bool, dry_run: bool) -> list[Check]:
        """On the files that are in place."""
        if not self._ledger.is_private:
            return []
        files, checks = self._fetched(), []
        exposed = [path for path in files if access.is_open(path)]
        shut = [path for path in files if not all(access.can_read(path, reader) for reader in self._own)]
        unknown = sorted(self._hosts - set(self._ledger.readers))
        if shut and not writable:
            cause = f"{self._store.root} was fetched with a token, and this host's service account cannot read it."
            remedy = (
                "Stage once with the storage writable, or give the account the id that it has on a host that writes."
            )
            raise Refusal(cause, remedy)
        if exposed and (unknown or not writable):
            # Shutting the files now could keep another host's server from starting again.
            waiting = some(unknown) if writable else "a host that can write there"
            detail = f"Every account can read {self._store.root}, until {waiting} has staged with this version."
            remedy = f"Do that, or delete a retired host's claims in {self._store.notes / 'users'}."
            checks, exposed = [check("access", "warn", detail, remedy)], []
        self.changed = bool(exposed or shut)
        if writable and not dry_run:
            self.close_partials()
            for path in (*exposed, *shut):
                with self._ledger.keeping_proof(path):
                    access.restrict(path, self._readers, self._guests())
        return checks

    def _fetched(self) -> list[Path]:
        """In a plain folder, the operator may have put another file under one of our names."""
        root = self._store.root
        paths = [root / name for name in sorted(self._ledger.ours)]
        files = [path for path in paths if path.is_file() and not path.is_symlink()]
        if self._store.is_cache:
            return [path for path in files if path.parent == root / "blobs"]
        return [path for path in files if self._ledger.is_same_file(path)]

    def _guests(self) -> set[int]:
        """Whoever owns the cache keeps the use of it."""
        root = self._store.root
        return {folder.stat().st_uid for folder in ((root, root.parent) if self._store.is_cache else (root,))}


def enforce_nearby(own: Store, hub: Hub, readers: Sequence[Account], *, dry_run: bool) -> tuple[bool, list[Check]]:
    """On the cache's other repositories, such as the one that served last. Also returns whether any changed."""
    changed, checks = False, []
    for notes in sorted(own.root.parent.glob(f"models--*/{NOTES}")):
        store = Store(notes.parent)
        if store == own or not os.access(notes, os.W_OK) or store.ledger().is_private is False:
            continue
        try:
            with contextlib.nullcontext() if dry_run else fs.locked(store.lock, _give_up):
                ledger = store.ledger()
                if ledger.is_private is None and ledger.ours and hub.has_token():
                    ledger.is_private = not _is_public(store, hub.endpoint)
                if ledger.is_private is None:
                    continue
                privacy = Privacy(store, ledger, readers)
                try:
                    checks += privacy.enforce(writable=True, dry_run=dry_run)
                finally:
                    if not dry_run:
                        ledger.save()
                changed |= privacy.changed
        except BlockingIOError:
            continue  # whoever is fetching there sees to it
        except (Refusal, OSError) as error:
            checks.append(check("access", "warn", f"{store.root} could not be kept from other accounts. {error}"))
    return changed, checks


def _give_up() -> None:
    raise BlockingIOError


def _is_public(store: Store, endpoint: str | None) -> bool:
    """Version 0.4.0 did not note whether it used a token, so the Hub is asked for a file without one."""
    repo = store.root.name.removeprefix("models--").replace("--", "/")
    for commit in store.commits()[:1]:
        files = store.manifest(commit).files
        with contextlib.suppress(Refusal, ValueError):
            Remote(repo, commit, endpoint, retries=0).read(max(files, key=lambda name: files[name]["size"]), 1)
            return True
    return False
