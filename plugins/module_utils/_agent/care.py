"""Day-to-day requests: drain and resume a host, and read its log and its history."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base import events, values
from .._base.checks import Check, failure_message
from .._base.errors import Refusal
from .._base.events import Cursor, Event, Phase
from .._gates.diagnose.reader import diagnose
from .._service import drain, drift, history
from .._service.store import ServiceStore
from .._spec.deployment import id_of, label
from .._switch import jobs
from . import setbacks
from .control import Pivot, Result

# A start's root error can lie far before its last line.
LINES_DIAGNOSED = 20_000


def begin_drain(pivot: Pivot, cursor: Cursor) -> Result:
    """It waits for the requests in flight, but cuts none off."""
    store, clock = pivot.store, pivot.host.clock
    drain.require_possible(pivot.host)
    if pivot.dry_run:
        return {"changed": not drain.since(pivot.host), "in_flight": 0}
    if cursor.after is None:
        pivot.lock()
        cursor = replace(cursor, after=clock.monotonic(), seen=int(bool(drain.since(pivot.host))))
        with pivot.host.mutex():
            drain.begin(store, pivot.told.get("who", pivot.owner), pivot.told.get("reason", ""))
    waited = clock.monotonic() - (cursor.after or 0)
    clock.wait(lambda: not drain.requests_in_flight(store), min(jobs.LONGEST_POLL, pivot.timeouts.drain - waited), 0.05)
    count, waited = drain.requests_in_flight(store), clock.monotonic() - (cursor.after or 0)
    if count and waited < pivot.timeouts.drain:
        return events.running(cursor, [Event(Phase.STOP, f"letting {count} requests finish", waited, store.service)])
    return {"changed": not cursor.seen, "in_flight": count}


def resume(pivot: Pivot, release: str, gates: Mapping[str, Sequence[Check]]) -> Result:
    """`release` is the one that the smoke test ran on."""
    smoke = gates.get("smoke", [])
    if failure_message(smoke) or not any(each["status"] in ("pass", "warn") for each in smoke):
        raise Refusal("The smoke gate has not passed, so the host stays drained.")
    if not pivot.dry_run:
        pivot.lock()
        with pivot.host.mutex():
            if id_of(pivot.store.current()) != release:
                raise Refusal("The host has changed since its smoke test.", "Run this again.")
            if faults := drift.of(pivot.host, pivot.store.current()):
                raise Refusal(f"It stays drained, since {'; '.join(faults)}.", "Run a pivot.")
            drain.end(pivot.store)
    return {"changed": True}


def logs(store: ServiceStore, of: str, lines: int) -> Result:
    """`of` is `service`, `failed`, or `auto` for the failed candidate as long as nothing has passed since."""
    known, systemd = store.load(), store.host.systemd
    undone = known.last_rollback or {}
    failed = re.search(r"\((\w+)\)$", undone.get("candidate") or "")
    is_fresh = any(each.time == undone.get("time") for each in setbacks.standing(store, known) if each.kind != "verify")
    if failed and (of == "failed" or (of == "auto" and is_fresh)):
        release, title = failed[1], f"{undone['candidate']}, which was rolled back at {undone['time']}"
        reason = undone["reason"]
    elif known.current and of != "failed":
        release, title, reason = known.current.id, label(known.current), ""
    else:
        raise Refusal("No candidate has failed on this host." if of == "failed" else "The host serves nothing.")
    units = f"vllm-*-{release}*.service"
    found = {
        "of": title,
        "lines": systemd.unit_log(units, lines, is_stamped=True),
        "diagnosis": diagnose(systemd.unit_log(units, LINES_DIAGNOSED)),
        "reason": reason,
    }
    return {"logs": found, "secrets": sorted(known.secrets)}


def past(store: ServiceStore, count: int) -> Result:
    """A switch that is still open although none is under way was ended by a reboot."""
    current, pending = store.current(), jobs.switch(store.host)

    def settled(entry: history.Entry) -> history.Entry:
        if entry.outcome != history.SWITCHING or (pending and pending.token == entry.run):
            return entry
        if current and entry.change.endswith(label(current)) and str(current.since) >= entry.time:
            return replace(entry, outcome="switched")
        return replace(entry, outcome="reverted itself", detail="the host went down")

    own = [settled(each) for each in history.read(store.host) if each.service == store.service]
    entries: list[dict[str, Any]] = values.to_json(own[-count:])
    return {"history": entries}
