"""Sees a download through: restarts it after setbacks and stalls, and puts only proved files in place."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ..._base.errors import Refusal
from ..._base.progress import Meter, Report, duration, size, some
from ..._base.web import Setback
from . import transfers
from .client import Hub
from .ledger import Ledger, matches
from .manifest import Entry
from .store import Store

TICK = 0.25
SAVE_EVERY = 5
DOWNLOADS_OF_A_FILE = 3
# Plain HTTP is slower than Xet, but it is what has worked where Xet kept hanging.
SETBACKS_WITH_XET = 2


def bytes_to_fetch(store: Store, files: Mapping[str, Entry]) -> int:
    entries = {entry["hash"]: entry for entry in files.values()}.values() if store.is_cache else files.values()
    return sum(entry["size"] - _present(store, entry) for entry in entries)


def _present(store: Store, entry: Entry) -> int:
    try:
        return min(entry["size"], (store.partials / entry["hash"]).stat().st_size)
    except (FileNotFoundError, PermissionError):
        return 0


class Download:
    def __init__(
        self, hub: Hub, commit: str, store: Store, ledger: Ledger, stall_timeout: float, report: Report
    ) -> None:
        self.hub, self.commit, self.store, self.ledger = hub, commit, store, ledger
        self.stall_timeout, self.report = stall_timeout, report
        self.setbacks: list[str] = []

    def fetch(self, files: Mapping[str, Entry], place: Callable[[Path, list[str]], None]) -> None:
        """`place` is given each proved file, with all the names that have its content."""
        twins: dict[str, list[str]] = {}
        for name, entry in files.items():
            twins.setdefault(entry["hash"], []).append(name)
        self._twins, self._place = {names[0]: names for names in twins.values()}, place
        self._pending = {name: files[name] for name in sorted(self._twins, key=lambda name: -files[name]["size"])}
        self._arrived: set[str] = set()
        self._mismatches: Counter[str] = Counter()
        total = sum(entry["size"] for entry in self._pending.values())
        self._meter = Meter(f"fetching {self.hub.repo}", total, self.report)
        self.store.partials.mkdir(parents=True, exist_ok=True)
        self.hub.load_library()

        furthest, failures = self._show(), 0
        while names := [name for name in self._pending if self._mismatches[name] < DOWNLOADS_OF_A_FILE]:
            if not (setback := self._round(names)):
                continue
            if (done := self._show()) > furthest:
                furthest, failures = done, 0
            if failures >= self.hub.retries:
                cause = f"Fetching {self.hub.repo} stopped at {size(done)} of {size(total)}. {setback.cause}"
                raise Refusal(cause, f"{setback.remedy} The next run continues from there.")
            self.setbacks.append(setback.cause)
            wait = setback.wait(failures)
            self.report(f"fetching {self.hub.repo}: {setback.cause} Going on in {duration(wait)}.")
            time.sleep(wait)
            failures += 1
        if self._pending:
            cause = f"After {DOWNLOADS_OF_A_FILE} downloads, these files differ from the Hub's listing"
            raise Refusal(f"{cause}: {some(sorted(self._pending))}.", "Suspect the mirror, a proxy or the disk.")

    def _partial(self, name: str) -> Path:
        return self.store.partials / self._pending[name]["hash"]

    def _transfer(self, name: str) -> None:
        if self.ledger.is_private:
            os.umask(0o077)  # for all that Xet keeps; this process only transfers
        xet = len(self.setbacks) < SETBACKS_WITH_XET
        self.hub.transfer(name, self._pending[name], self.commit, self._partial(name), xet=xet)

    def _show(self) -> int:
        waiting = (entry for name, entry in list(self._pending.items()) if name not in self._arrived)
        done = self._meter.total - sum(entry["size"] - _present(self.store, entry) for entry in waiting)
        self._meter.show(done)
        return done

    def _round(self, names: list[str]) -> Setback | None:
        """Files are hashed while later ones arrive."""
        accepting: list[Future[None]] = []
        try:
            with ThreadPoolExecutor(transfers.PARALLEL) as pool:
                setback = self._watch(names, pool, accepting)
        finally:
            self.ledger.save()
        for future in accepting:
            future.result()
        return setback

    def _watch(self, names: list[str], pool: ThreadPoolExecutor, accepting: list[Future[None]]) -> Setback | None:
        setback, done = None, -1
        moved = shown = saved = time.monotonic()
        with transfers.running(names, self._transfer) as events:
            while True:
                if events.poll(TICK):
                    try:
                        event = events.recv()
                    except EOFError:
                        return Setback("The process that downloads was killed.", "Check the host's memory.")
                    if event is None:
                        return setback
                    if isinstance(event, Setback):
                        setback = event if not setback or event.asked_wait > setback.asked_wait else setback
                    elif isinstance(event, Refusal):
                        raise event
                    else:
                        self._arrived.add(event)
                        accepting.append(pool.submit(self._accept, event))
                    moved = time.monotonic()
                if (now := time.monotonic()) >= shown + TICK:
                    shown, before, done = now, done, self._show()
                    moved = now if done != before else moved
                if now > moved + self.stall_timeout:
                    return Setback(f"It stalled: nothing arrived for {self.stall_timeout:g} s.", "Check the network.")
                if now > saved + SAVE_EVERY:
                    saved = now
                    self.ledger.save()

    def _accept(self, name: str) -> None:
        entry, partial = self._pending[name], self._partial(name)
        if matches(partial, entry):
            self._place(partial, self._twins[name])
            del self._pending[name]
        else:
            partial.unlink()
            self._mismatches[name] += 1
            self._arrived.discard(name)
