"""What a controller can ask of a host. Each request that changes a release first takes the host's lease."""

from __future__ import annotations

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import _files
from .._checks import Check, failure_message
from .._errors import Refusal
from .._host import gpus, paths, systemd
from . import (
    agent_units,
    builds,
    enrolment,
    evidence,
    gateway,
    group,
    jobs,
    lease,
    placement,
    reconcile,
    record,
    status,
    takeover,
    unit,
)
from .record import Deployment, Record, Release

Result = dict[str, Any]

REQUIRED_GATES = ("start", "smoke")
# Compile caches and the record are written during the outage, which is the worst time to find the disk full.
SPARE_BYTES = 256 << 20


@dataclass(frozen=True)
class Pivot:
    token: str
    owner: str = "a playbook"
    revert_after: float = 120
    policy: placement.Policy = field(default_factory=placement.Policy)
    timeouts: jobs.Timeouts = field(default_factory=jobs.Timeouts)
    dry_run: bool = False
    take_over: Sequence[str] = ()

    def lock(self) -> Result:
        """Every change begins here, so none is made to a host that is not as its record says."""
        if self.dry_run:
            mended = [] if jobs.is_under_way() else reconcile.mend(dry_run=True)
            return {"changed": bool(mended), "mended": mended}
        self._take_lease()
        with _files.locked(paths.MUTEX):
            try:
                mended = [] if jobs.is_under_way() else reconcile.mend()
            except Refusal:
                lease.drop(self.token)
                raise
        return {"changed": bool(mended), "mended": mended}

    def _take_lease(self) -> None:
        enrolment.require_head_at_rest()
        with _files.locked(paths.MUTEX):
            lease.require_free(self.token)
            is_busy = not self.is_switching() and (jobs.switch() or jobs.running("commit", "restore"))
            if is_busy and jobs.revert_if_abandoned():
                remedy = f"Run this again when it has finished: `journalctl -fu {jobs.UNIT}` shows it."
                raise Refusal("The host is still finishing or undoing an earlier pivot.", remedy)
            lease.take(self.token, self.owner, self.revert_after)

    def is_switching(self) -> bool:
        pending = jobs.switch()
        return bool(pending and pending["token"] == self.token)

    def unlock(self) -> Result:
        if not self.dry_run and paths.LEASE.exists():
            with _files.locked(paths.MUTEX):
                lease.drop(self.token)
        return {}

    def stage(self, release: Release) -> Result:
        """Writes the units, without enabling or starting them."""
        self.lock()
        known = evidence.weigh().record if self.dry_run else record.load()
        current = known["current"]
        candidate, in_place = self._plan(release, known)
        is_current = record.units(candidate) == record.units(current)
        predecessors = takeover.names(candidate.get("took_over", []))
        result = {
            "id": candidate["id"],
            "label": record.label(candidate),
            "in_place": in_place,
            "up_to_date": is_current and not status.drift(current) and not predecessors,
            "takes_over": predecessors,
        }
        if not self.dry_run:
            self._enrol(candidate, current)
        if is_current:
            return result
        stale = [name for name in unit.others(current) if name not in record.units(candidate)]
        diffs = [
            _files.diff(paths.UNITS / each["unit"], each["text"])
            for each in candidate["replicas"]
            if not unit.is_intact(each)
        ]
        diffs += [_files.diff(paths.UNITS / name, "") for name in stale]
        if not self.dry_run:
            unit.remove(stale)
            unit.write(candidate)
        return {**result, "changed": bool(diffs), "diff": diffs}

    def _plan(self, release: Release, known: Record) -> tuple[Deployment, bool]:
        policy, current = self.policy, known["current"]
        if ours := set(self.take_over) & {*agent_units.NAMES, gateway.UNIT, *unit.installed()}:
            raise Refusal(f"{min(ours)} is the collection's own unit.", "Take it out of vllm_service_take_over.")
        # Once the host has served a release, the old unit may well have been deleted.
        predecessors = takeover.find(self.take_over, must_exist=not record.served(known))
        if predecessors and ("group" in release or group.of(current)):
            remedy = "Stop and disable it yourself, or first pivot this host on its own."
            raise Refusal(f"A group cannot take over from {predecessors[0]['unit']}.", remedy)
        if predecessors:
            policy = replace(policy, side_by_side=False, leaving=self.take_over)
        candidate, in_place = self._place(release, known, policy)
        candidate.pop("took_over", None)
        return ({**candidate, "took_over": predecessors} if predecessors else candidate), in_place

    def _place(self, release: Release, known: Record, policy: placement.Policy) -> tuple[Deployment, bool]:
        build = builds.of(release, remember=not self.dry_run)
        release, policy = builds.as_built(release, build, known), replace(policy, routed_ports=gateway.known_ports())
        candidate, in_place = placement.plan(release, known, gpus.survey_in_full(), policy)
        return (candidate if self.dry_run else {**candidate, "build": build.digest}), in_place

    def _enrol(self, candidate: Deployment, current: Deployment | None) -> None:
        if group.of(candidate):
            if group.is_worker(candidate):  # no later step of this run writes it
                unit.write(candidate)
            enrolment.enrol(candidate, self.timeouts, self.revert_after)
        elif not group.of(current):
            enrolment.leave()

    def start(self, release: Release, replaces: str | None, *, trial: bool = False) -> Result:
        """Arms the revert timer and launches the start. `replaces` is the release that the pivot expects.

        A `trial` has the host to itself, and takes the place of this run's last one.
        """
        self.lock()
        pending = jobs.switch()
        if pending and record.is_alike(pending["candidate"]["release"], release):
            return {}  # a request sent again after a lost connection
        if release.get("group", {}).get("rank"):
            raise Refusal("A group's worker starts when its head does.", "Start the release on the head.")
        if "group" not in release and (node := enrolment.load()) and node["group"]["rank"]:
            _leave_group()
        known = record.load()
        current = known["current"]
        if (pending and not (trial and self.is_switching())) or replaces not in (
            None,
            current["id"] if current else "",
        ):
            cause = f"The host changed while this pivot waited, and now serves {record.label(current)}."
            raise Refusal(cause, "Run it again if you still want it.")
        if trial:
            policy = replace(self.policy, side_by_side=False, leaving=unit.installed())
            candidate, in_place = self._place(release, known, policy)
        else:
            candidate, in_place = self._plan(release, known)
        if absent := status.missing_files(candidate):
            raise Refusal(f"{record.label(candidate)} cannot start: {'; '.join(absent)}.", "Pivot to it instead.")
        # On a host that serves nothing, the gateway may be waiting for its port, or be off since it was a worker.
        if not (gateway.is_running() or (not current and (paths.UNITS / gateway.UNIT).exists())):
            raise Refusal(f"{gateway.UNIT} is not running.", "Start it, or run a pivot, which sets it up.")
        _require_spare_disk(paths.STATE, Path(release["home"]).parent)
        with _files.locked(paths.MUTEX):
            systemd.systemctl("start", jobs.REVERT_TIMER)
            _files.write_json(
                paths.SWITCH, jobs.Switch(token=self.token, candidate=candidate, in_place=in_place, invocations=[])
            )
            jobs.launch("start", self.token, self.timeouts)
        return {}

    def commit(
        self, gates: dict[str, list[Check]], points: list[dict[str, Any]], reference: dict[str, Any] | None = None
    ) -> Result:
        for name in REQUIRED_GATES:
            if not any(each["status"] in ("pass", "warn") for each in gates.get(name, [])):
                raise Refusal(f"The {name} gate has not passed, so the release cannot be committed.")
        if message := failure_message(each for checks in gates.values() for each in checks):
            raise Refusal(f"A gate failed, so the release cannot be committed. {message}")
        with _files.locked(paths.MUTEX):
            pending, job = jobs.switch(), jobs.last()
            if job and (job["name"], job["token"]) == ("commit", self.token):
                return {}  # a request sent again after a lost connection
            if not (
                pending and job and pending["invocations"] and (job["name"], job["token"]) == ("start", self.token)
            ):
                raise Refusal("The host no longer holds this pivot's candidate: it restarted, or reverted by itself.")
            candidate = {**pending["candidate"], "gates": gates, "points": points, "reference": reference}
            _files.write_json(paths.SWITCH, {**pending, "candidate": candidate})
            jobs.launch("commit", self.token, self.timeouts)
        return {}

    def restore(self, reason: str) -> Result:
        with _files.locked(paths.MUTEX):
            job = jobs.running("commit", "restore")
            if job and (job["name"], job["token"]) == ("restore", self.token):
                return {}  # the timer got there first
            if job:
                raise Refusal(f"The host is in the middle of a {job['name']}.", "Look at it with the status playbook.")
            lease.take(self.token, self.owner, self.revert_after)
            jobs.launch("restore", self.token, self.timeouts, reason)
        return {}

    def follow(self, after: float | None) -> Result:
        """Waits a little for a worker to be level with its head, at some time later than `after`."""
        after = time.monotonic() if after is None else min(after, time.monotonic())
        deadline = time.monotonic() + jobs.LONGEST_POLL
        while enrolment.load() and (_files.read_json(paths.SETTLED) or 0) < after:
            if time.monotonic() > deadline:
                if not systemd.is_active(enrolment.UNIT):
                    raise Refusal(f"{enrolment.UNIT} is not running.", f"See `journalctl -u {enrolment.UNIT}`.")
                return {"running": True, "after": after}
            time.sleep(0.1)
        current = record.load()["current"]
        return {
            "id": current["id"] if current else "",
            "serving": record.label(current),
            "drift": status.drift(current),
        }

    def remove(self) -> Result:
        """Removes every unit of the collection. The current release goes into the history.

        It is the way out for a host whose record cannot be put right, so it asks nothing of that.
        """
        if not self.dry_run:
            self._take_lease()
        known = record.load()
        ours = [*agent_units.NAMES, gateway.UNIT, *unit.others(None, known["current"])]
        names = [name for name in ours if (paths.UNITS / name).exists()]
        diffs = [_files.diff(paths.UNITS / name, "") for name in names]
        if names and not self.dry_run:
            enrolment.leave()
            systemd.systemctl("disable", *names)
            unit.remove(ours)
            record.save(record.with_current(known, None))
            gateway.persist(None)
        return {"changed": bool(names), "diff": diffs}


def _leave_group() -> None:
    enrolment.leave()
    if group.is_worker(current := record.load()["current"]):
        systemd.stop(record.units(current))
        record.commit(None)


def _require_spare_disk(*folders: Path) -> None:
    for folder in folders:
        if (free := shutil.disk_usage(folder).free) < SPARE_BYTES:
            raise Refusal(
                f"The disk of {folder} has only {free >> 20} MiB free.", "Free some space and run this again."
            )
