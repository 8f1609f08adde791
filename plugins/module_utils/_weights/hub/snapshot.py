"""Brings one commit of a repository to disk and proves it whole."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base import fs
from ..._base.checks import Check, check, verdict
from ..._base.errors import Refusal
from ..._base.progress import Meter, Report, silent, size, some
from ..._base.web import Setback
from . import access, download, loading, privacy, repository, selection, structure
from .aside import Aside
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
    loader: loading.Loader = field(default_factory=loading.Loader)
    readers: Sequence[str] = ()


def ensure(hub: Hub, wanted: Wanted, *, dry_run: bool = False, report: Report = silent) -> dict[str, Any]:
    in_cache = repository.cache_folder(wanted.cache_dir or wanted.local_dir or hub.default_cache(), hub.repo)
    store = Store(wanted.local_dir, is_cache=False) if wanted.local_dir else Store(in_cache)
    commit, warnings = _pin(hub, store, wanted.revision)
    is_known = bool(store.manifest(commit).files)
    try:
        listing = {} if is_known else hub.listing(commit)
    except Setback as setback:
        raise _unverified(hub, wanted.revision, setback) from setback

    writable = _is_writable(store)
    writes = writable and not dry_run
    waiting = f"waiting for another download of {hub.repo} to {store.root}"
    with fs.locked(store.lock, lambda: report(waiting)) if writes else contextlib.nullcontext():
        snapshot = _Snapshot(hub, wanted, store, commit, report, writes=writes)
        snapshot.manifest.files = snapshot.manifest.files or listing or hub.listing(commit)
        try:
            checks = snapshot.complete()
            checks += snapshot.privacy.enforce(writable=writable, dry_run=dry_run)
        except (Refusal, OSError) as error:
            if not (writes and snapshot.aside.moved):
                raise
            refusal = error if isinstance(error, Refusal) else Refusal.from_os_error(error)
            moved = [each["detail"] for each in snapshot.aside.checks]
            raise Refusal(" ".join([refusal.cause, *moved]), refusal.remedy) from error
        finally:
            if writes:
                snapshot.ledger.save()
        if snapshot.faults and not (writable or dry_run):
            cause = f"{store.root} cannot be written, and these files need fetching: {some(sorted(snapshot.faults))}."
            raise Refusal(cause, "Run with become, or fetch them from a host that can write there.")
    changed_nearby = False
    if store.is_cache:
        changed_nearby, found = privacy.enforce_nearby(store, hub, snapshot.readers, dry_run=dry_run)
        checks += found
    changes = (snapshot.faults, snapshot.removed, snapshot.aside.moved, snapshot.privacy.changed, changed_nearby)
    return {
        "changed": any(changes),
        "path": str(snapshot.folder),
        "commit": commit,
        "fetched": sorted(snapshot.faults),
        "faults": snapshot.faults,
        "bytes": snapshot.total,
        "missing_bytes": snapshot.missing_bytes,
        "setbacks": snapshot.download.setbacks,
        "moved_aside": snapshot.aside.moved,
        "checks": warnings + snapshot.aside.checks + checks,
    }


def _pin(hub: Hub, store: Store, revision: str) -> tuple[str, list[Check]]:
    try:
        return hub.resolve(revision), []
    except Setback as setback:
        ref = store.ref(hub.repo, revision)
        commit = fs.read_text(ref).strip() if ref else ""
        if not (repository.is_commit(commit) and store.manifest(commit).files):
            raise _unverified(hub, revision, setback) from setback
        detail = f"{setback.cause} '{revision}' was {commit[:12]} when it was last fetched, and may have moved."
        return commit, [check("revision", "warn", detail, setback.remedy)]


def _unverified(hub: Hub, revision: str, setback: Setback) -> Refusal:
    cause = f"{setback.cause} No manifest of {hub.repo} at {revision} is stored here, so nothing can be verified."
    return Refusal(cause, setback.remedy)


class _Snapshot:
    def __init__(self, hub: Hub, wanted: Wanted, store: Store, commit: str, report: Report, *, writes: bool) -> None:
        self.hub, self.repo, self.wanted, self.store, self.commit = hub, hub.repo, wanted, store, commit
        self.report, self.writes = report, writes
        self.folder, self.manifest, self.ledger = store.folder(commit), store.manifest(commit), store.ledger()
        self.download = download.Download(hub, commit, store, self.ledger, wanted.stall_timeout, report)
        self.aside, self.readers = Aside(store, self.ledger, commit, writes=writes), access.accounts(wanted.readers)
        self.privacy = privacy.Privacy(store, self.ledger, self.readers)
        self.faults: dict[str, str] = {}
        self.removed: list[str] = []
        self.total = self.missing_bytes = 0

    def complete(self) -> list[Check]:
        files = self.manifest.files
        names, warnings = self._within_reach(self._select())
        names, checks = self._bring(names)
        self.total = sum(files[name]["size"] for name in names)
        if verdict(checks) == "fail":
            return checks
        if self.faults and not self.writes:
            detail = f"{len(self.faults)} files, {size(self.missing_bytes)}, would be fetched."
            checks = [check("files", "skipped", detail + self._damage())]
        else:
            detail = f"{len(names)} files, {size(self.total)}, match the Hub's sizes and hashes."
            checks = [check("files", "pass", detail + self._damage()), *checks, *self._headers(names)]
        if verdict(checks) != "fail":
            self._settle(names)
        return checks + self._strays(names) + warnings

    def _select(self) -> list[str]:
        files, wanted = self.manifest.files, self.wanted
        if not (names := selection.select(files, wanted.allow, wanted.ignore, wanted.loader.asked_format)):
            raise Refusal(f"No file of {self.repo} is selected.", "Check allow_patterns and ignore_patterns.")
        present = [name for name in wanted.loader.turning_to_mistral(files) if os.path.lexists(self.folder / name)]
        if present and not (wanted.allow or wanted.ignore):
            # vLLM prefers this copy of the weights once any of it is there, so it has to be whole too.
            names = sorted({*names, *selection.select(files, selection.CONSOLIDATED, None)})
        return names

    def _within_reach(self, names: list[str]) -> tuple[list[str], list[Check]]:
        """Version 0.4.0 left out weights beside the model's own. What it fetched must still verify without the Hub."""
        proved = set(self.manifest.selected)
        late = [name for name in names if name not in proved and not os.path.lexists(self.folder / name)]
        sources = self.wanted.loader.sources(names)
        if self.wanted.allow or not (late and sources and proved.issuperset(sources)):
            return names, []
        late = [name for name in late if selection.has_weights([name]) and not name.endswith(".safetensors")]
        if not (late and (obstacle := self._obstacle())):
            return names, []
        detail = f"An earlier fetch left out {some(late)}, which vLLM may read. {obstacle.cause}"
        return sorted(set(names) - set(late)), [check("extras", "warn", detail, obstacle.remedy)]

    def _obstacle(self) -> Refusal | None:
        if not _is_writable(self.store):
            return Refusal(f"{self.store.root} cannot be written.", "Stage on a host that can write there.")
        try:
            self.hub.listing(self.commit)
        except Refusal as refusal:
            return refusal
        return None

    def _bring(self, names: list[str]) -> tuple[list[str], list[Check]]:
        """The index comes first: it can show that the rest is not worth fetching, or not all of it."""
        files, index, checks = self.manifest.files, structure.index_of(names), []
        self.faults = self._inspect(names)
        self.privacy.note_token(self.hub, is_fetching=bool(self.faults))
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
            for name in names:
                self.aside.make_way(name, files[name], with_blob=name in lacking)
            return
        # Noted beforehand, so that what a killed download leaves can be verified and pruned too.
        new = [self.folder / name for name in names]
        new += [self.store.blob(files[name]) for name in names if self.store.is_cache]
        self.ledger.ours.update(str(path.relative_to(self.store.root)) for path in new if not os.path.lexists(path))
        self.ledger.save()
        self.manifest.save()
        fs.write(self.store.claim(self.commit), "")
        self.privacy.close_partials()
        for name in self._reusable.intersection(names):
            self.aside.make_way(name, files[name], with_blob=False)
            self.store.link(files[name], self.folder / name)
        if to_fetch := {name: files[name] for name in names if name in lacking}:
            self.download.fetch(to_fetch, self._place)

    def _place(self, proved: Path, names: list[str]) -> None:
        """Nothing is moved aside until its replacement is here, since a server may be using it."""
        entry, paths = self.manifest.files[names[0]], [self.folder / name for name in names]
        for name in names:
            self.aside.make_way(name, entry, with_blob=True)
        self.store.place(proved, entry, paths, self.privacy.prepare)
        for path in paths:
            self.ledger.vouch(path, entry)

    def _damage(self) -> str:
        damaged = [f"{name} ({fault})" for name, fault in sorted(self.faults.items()) if fault != MISSING]
        return f" Found damaged: {some(damaged)}." if damaged else ""

    def _headers(self, names: list[str]) -> list[Check]:
        key = fs.fingerprint([names, self.wanted.loader.sources(names)])[:16]
        if key in self.manifest.findings:
            return self.manifest.findings[key]
        checks, is_lasting = structure.headers(self.folder, names, self.wanted.loader)
        if is_lasting:
            self.manifest.findings[key] = checks
        return checks

    def _strays(self, names: list[str]) -> list[Check]:
        if not selection.has_weights(names):
            return []
        present = loading.files_in(self.folder).union(names).difference(self.removed)
        # With patterns, another call may be bringing the rest.
        known = self.manifest.files if self.wanted.allow or self.wanted.ignore else names
        return structure.strays(self.folder, present, known, self.wanted.loader)

    def _settle(self, names: list[str]) -> None:
        revision = self.wanted.revision
        if revision != self.commit and (ref := self.store.ref(self.repo, revision)):
            self.aside.point(ref, revision, self.commit)
        if not self.store.is_cache:
            self._remove_leftovers()
        if not self.writes:
            return
        if selection.has_weights(names):
            self.manifest.selected = names
        self.manifest.save()
        fs.write(self.store.claim(self.commit), "")

    def _remove_leftovers(self) -> None:
        """In a plain folder, an earlier commit's shards or index would be loaded with this one's."""
        if not (foreign := self.ledger.ours - set(self.manifest.files)):
            return
        for commit in self.store.commits():
            for name, entry in self.store.manifest(commit).files.items():
                if name in foreign and not self.ledger.glance(self.folder / name, entry):
                    if self.writes:
                        (self.folder / name).unlink()
                    self.ledger.forget(name)
                    self.removed.append(name)


def _require_space(folder: Path, needed: int, spare: int) -> None:
    free = fs.free_bytes(folder)
    if needed and needed + spare > free:
        also = f", {size(spare)} more must stay free," if spare else ""
        cause = f"{size(needed)} must be fetched{also} and the disk of {folder} has {size(free)} free."
        raise Refusal(cause, "Free some space with the prune playbook, or set vllm_model_cache_dir to a larger disk.")


def _is_writable(store: Store) -> bool:
    return os.access(next(path for path in (store.notes, *store.notes.parents) if path.exists()), os.W_OK)


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
