"""Brings one commit of a repository to disk and proves it whole."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _files
from .._checks import Check, check, verdict
from .._errors import Refusal
from .._progress import Meter, Report, silent, size, some
from .._web import Setback
from . import download, repository, selection, structure
from .client import Hub
from .ledger import MISSING, UNPROVED
from .store import Store

PARALLEL_HASHES = 16


@dataclass(frozen=True)
class Wanted:
    revision: str = "main"
    cache_dir: Path | None = None
    local_dir: Path | None = None
    allow: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    rehash: bool = False
    spare_bytes: int = 0
    stall_timeout: float = 300


def ensure(hub: Hub, wanted: Wanted, *, dry_run: bool = False, report: Report = silent) -> dict[str, Any]:
    in_cache = repository.cache_folder(wanted.cache_dir or wanted.local_dir or hub.default_cache(), hub.repo)
    store = Store(wanted.local_dir, is_cache=False) if wanted.local_dir else Store(in_cache)
    commit, warnings = _pin(hub, store, wanted.revision)
    is_known = bool(store.manifest(commit).files)
    try:
        listing = {} if is_known else hub.listing(commit)
    except Setback as setback:
        raise _unverified(hub, wanted.revision, setback) from setback

    writable = os.access(next(path for path in (store.notes, *store.notes.parents) if path.exists()), os.W_OK)
    writes = writable and not dry_run
    waiting = f"waiting for another download of {hub.repo} to {store.root}"
    with _files.locked(store.lock, lambda: report(waiting)) if writes else contextlib.nullcontext():
        snapshot = _Snapshot(hub, wanted, store, commit, report, writes=writes)
        snapshot.manifest.files = snapshot.manifest.files or listing or hub.listing(commit)
        checks = snapshot.complete()
        if snapshot.faults and not (writable or dry_run):
            cause = f"{store.root} cannot be written, and these files need fetching: {some(sorted(snapshot.faults))}."
            raise Refusal(cause, "Run with become, or fetch them from a host that can write there.")
    return {
        "changed": bool(snapshot.faults or snapshot.removed),
        "path": str(snapshot.folder),
        "commit": commit,
        "fetched": sorted(snapshot.faults),
        "faults": snapshot.faults,
        "bytes": snapshot.total,
        "missing_bytes": snapshot.missing_bytes,
        "setbacks": snapshot.download.setbacks,
        "checks": warnings + checks,
    }


def _pin(hub: Hub, store: Store, revision: str) -> tuple[str, list[Check]]:
    try:
        return hub.resolve(revision), []
    except Setback as setback:
        ref = store.ref(hub.repo, revision)
        commit = _files.read_text(ref).strip() if ref else ""
        if not (repository.is_commit(commit) and store.manifest(commit).files):
            raise _unverified(hub, revision, setback) from setback
        detail = f"{setback.cause} '{revision}' was {commit[:12]} when it was last fetched, and may have moved."
        return commit, [check("revision", "warn", detail, setback.remedy)]


def _unverified(hub: Hub, revision: str, setback: Setback) -> Refusal:
    cause = f"{setback.cause} No manifest of {hub.repo} at {revision} is stored here, so nothing can be verified."
    return Refusal(cause, setback.remedy)


class _Snapshot:
    def __init__(self, hub: Hub, wanted: Wanted, store: Store, commit: str, report: Report, *, writes: bool) -> None:
        self.repo, self.wanted, self.store, self.commit = hub.repo, wanted, store, commit
        self.report, self.writes = report, writes
        self.folder, self.manifest, self.ledger = store.folder(commit), store.manifest(commit), store.ledger()
        self.download = download.Download(hub, commit, store, self.ledger, wanted.stall_timeout, report)
        self.faults: dict[str, str] = {}
        self.removed: list[str] = []
        self.total = self.missing_bytes = 0

    def complete(self) -> list[Check]:
        files = self.manifest.files
        names = selection.select(files, self.wanted.allow, self.wanted.ignore)
        if not names:
            raise Refusal(f"No file of {self.repo} is selected.", "Check allow_patterns and ignore_patterns.")
        try:
            names, checks = self._bring(names)
        finally:
            if self.writes:
                self.ledger.save()
        self.total = sum(files[name]["size"] for name in names)
        if verdict(checks) == "fail":
            return checks
        if self.faults and not self.writes:
            detail = f"{len(self.faults)} files, {size(self.missing_bytes)}, would be fetched."
            return [check("files", "skipped", detail + self._damage())]
        detail = f"{len(names)} files, {size(self.total)}, match the Hub's sizes and hashes."
        checks = [check("files", "pass", detail + self._damage()), *checks, *self._headers(names)]
        if self.writes and verdict(checks) != "fail":
            self._settle(names)
        return checks + structure.strays(self.folder, files, names)

    def _bring(self, names: list[str]) -> tuple[list[str], list[Check]]:
        """The index comes first: it can show that the rest is not worth fetching, or not all of it."""
        files, index, checks = self.manifest.files, structure.index_of(names), []
        self.faults = self._inspect(names)
        if index and (self.writes or index not in self.faults):
            if index in self.faults:
                self._mend([index], room_for=names)
            if index not in self.manifest.shards:
                self.manifest.shards[index] = sorted(set(structure.weight_map(self.folder, index).values()))
            named = self.manifest.shards[index]
            names = names if self.wanted.allow else selection.without_old_shards(names, named)
            checks = [structure.shards(index, named, files, names)]
            self.faults = {name: fault for name, fault in self.faults.items() if name in names}
            if verdict(checks) == "fail":
                self.faults = {name: fault for name, fault in self.faults.items() if name == index}
                return names, checks
        self._mend([name for name in self.faults if not (checks and name == index)], room_for=names)
        return names, checks

    def _inspect(self, names: list[str]) -> dict[str, str]:
        faults = self._faults({name: self.folder / name for name in names})
        # Another commit, or another program, may have fetched the same content.
        blobs = {name: self.store.blob(self.manifest.files[name]) for name in faults if self.store.is_cache}
        blobs = {name: blob for name, blob in blobs.items() if not _is_same(blob, self.folder / name)}
        self._reusable = set(blobs) - set(self._faults(blobs))
        return faults

    def _faults(self, paths: Mapping[str, Path]) -> dict[str, str]:
        files = self.manifest.files
        found = {name: self.ledger.glance(path, files[name]) for name, path in paths.items()}
        doubts = [name for name, fault in found.items() if fault == UNPROVED or (self.wanted.rehash and not fault)]
        if doubts:
            doubts.sort(key=lambda name: -files[name]["size"])
            meter, done = Meter(f"verifying {self.repo}", sum(files[name]["size"] for name in doubts), self.report), 0
            meter.show(done)
            with ThreadPoolExecutor(min(PARALLEL_HASHES, os.cpu_count() or 1)) as pool:
                for name, fault in zip(doubts, pool.map(lambda n: self.ledger.examine(paths[n], files[n]), doubts)):
                    found[name] = fault
                    done += files[name]["size"]
                    meter.show(done)
        return {name: fault for name, fault in found.items() if fault}

    def _mend(self, names: list[str], room_for: list[str]) -> None:
        if not names:
            return
        files = self.manifest.files
        lacking = {name: files[name] for name in room_for if name in self.faults and name not in self._reusable}
        self.missing_bytes = download.bytes_to_fetch(self.store, lacking)
        _require_space(self.store.root, self.missing_bytes, self.wanted.spare_bytes)
        if not self.writes:
            return
        # Noted beforehand, so that what a killed download leaves can be verified and pruned too.
        new = [self.folder / name for name in names]
        new += [self.store.blob(files[name]) for name in names if self.store.is_cache]
        self.ledger.ours.update(str(path.relative_to(self.store.root)) for path in new if not os.path.lexists(path))
        self.ledger.save()
        self.manifest.save()
        _files.write(self.store.claim(self.commit), "")
        for name in self._reusable.intersection(names):
            self.store.link(files[name], self.folder / name)
        if to_fetch := {name: files[name] for name in names if name in lacking}:
            self.download.fetch(to_fetch)

    def _damage(self) -> str:
        damaged = [f"{name} ({fault})" for name, fault in sorted(self.faults.items()) if fault != MISSING]
        return f" Found damaged: {some(damaged)}." if damaged else ""

    def _headers(self, names: list[str]) -> list[Check]:
        key = _files.fingerprint(names)[:16]
        if key not in self.manifest.findings:
            index = structure.index_of(names)
            tensors = structure.weight_map(self.folder, index) if index else {}
            self.manifest.findings[key] = structure.headers(self.folder, names, tensors)
        return self.manifest.findings[key]

    def _settle(self, names: list[str]) -> None:
        if selection.has_weights(names):
            self.manifest.selected = names
        self.manifest.save()
        _files.write(self.store.claim(self.commit), "")
        if self.wanted.revision != self.commit and (ref := self.store.ref(self.repo, self.wanted.revision)):
            _files.write(ref, self.commit)
        if not self.store.is_cache:
            self._remove_leftovers()

    def _remove_leftovers(self) -> None:
        """In a plain folder, an earlier commit's shards or index would be loaded with this one's."""
        if not (foreign := self.ledger.ours - set(self.manifest.files)):
            return
        for commit in self.store.commits():
            for name, entry in self.store.manifest(commit).files.items():
                if name in foreign and not self.ledger.glance(self.folder / name, entry):
                    (self.folder / name).unlink()
                    self.ledger.forget(name)
                    self.removed.append(name)
        self.ledger.save()


def _require_space(folder: Path, needed: int, spare: int) -> None:
    free = _files.free_bytes(folder)
    if needed and needed + spare > free:
        also = f", {size(spare)} more must stay free," if spare else ""
        cause = f"{size(needed)} must be fetched{also} and the disk of {folder} has {size(free)} free."
        raise Refusal(cause, "Free some space with the prune playbook, or set vllm_model_cache_dir to a larger disk.")


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
