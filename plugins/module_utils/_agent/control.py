"""What a controller can ask of a host. Each request that changes a release first takes the host's lease."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._base import events
from .._base.errors import Refusal
from .._base.events import Cursor
from .._host import haproxy, paths
from .._multinode import membership
from .._service import drift, evidence, gateway, history, liveness, placement, reconcile, standby, unit
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, Rollout, details, group_of, id_of, is_worker, label, units
from .._spec.group import NODE_UNIT
from .._spec.record import Applied, Record
from .._spec.release import Release
from .._switch import jobs, takeover
from .._switch.verdict import Verdict
from . import agent_units, observe, setbacks

Result = dict[str, Any]

# Compile caches and the record are written during the outage, which is the worst time to find the disk full.
SPARE_BYTES = 256 << 20


@dataclass(frozen=True)
class Pivot:
    store: ServiceStore
    token: str
    owner: str = "a playbook"
    revert_after: float = 120
    policy: placement.Policy = field(default_factory=placement.Policy)
    timeouts: jobs.Timeouts = field(default_factory=jobs.Timeouts)
    dry_run: bool = False
    take_over: Sequence[str] = ()
    told: Mapping[str, str] = field(default_factory=dict)  # the run's `who`, `command` and `reason`, for the history

    @property
    def host(self) -> Host:
        return self.store.host

    def lock(self) -> Result:
        """Every change begins here, so none is made to a host that is not as its record says."""
        if self.dry_run:
            mended = self._mend()
            return {"changed": bool(mended), "mended": mended}
        self._take_lease()
        with self.host.mutex():
            try:
                mended = self._mend()
            except Refusal:
                self.host.lease.drop(self.token)
                raise
        return {"changed": bool(mended), "mended": mended}

    def stage(self, release: Release, rollout: Rollout | None = None) -> Result:
        """Writes the units, without enabling or starting them. The release that serves gets its gates' new settings."""
        self.lock()
        host, known = self.host, evidence.weigh(self.store).record if self.dry_run else self.store.load()
        current = known.current
        self._require_own_names(release)
        candidate, in_place = self._plan(release, known, rollout)
        is_current = units(candidate) == units(current)
        result = {
            "id": candidate.id,
            "label": label(candidate),
            "in_place": in_place,
            "up_to_date": is_current and not candidate.took_over and self._is_sound(candidate),
            "standby": standby.outlook(host, current, candidate),
            "takes_over": takeover.names(candidate.took_over),
        }
        if not self.dry_run:
            host.supplies.claim(release)
            self._enrol(candidate, current)
        if current and is_current:
            return {**result, "changed": self._update(known, current, candidate)}
        stale = [name for name in unit.strays(host, current) if name not in units(candidate)]
        texts = {each.unit: each.text for each in candidate.replicas if not unit.is_intact(host, each)}
        diffs = [host.disk.diff(paths.UNITS / name, texts.get(name, "")) for name in (*texts, *stale)]
        if not self.dry_run:
            unit.remove(host, stale)
            unit.write(host, candidate)
        return {**result, "changed": bool(diffs), "diff": diffs}

    def start(
        self, release: Release, replaces: str | None, rollout: Rollout | None, orders: jobs.Orders | None
    ) -> None:
        """Arms the revert timer and launches the start. `replaces` is the release that the pivot expects.

        Without `orders` it is a trial, which has the host to itself and takes the place of this run's last one.
        """
        self.lock()
        host, pending, trial = self.host, jobs.switch(self.host), not orders
        if pending and pending.candidate.release.is_alike(release):
            return  # a request sent again after a lost connection
        if release.is_worker:
            raise Refusal("A group's worker starts when its head does.", "Start the release on the head.")
        if not release.group and (member := membership.load(host)) and member.group.rank:
            self._leave_group()
        known = self.store.load()
        if (pending and not (trial and self.is_switching())) or replaces not in (None, id_of(known.current)):
            cause = f"The host changed while this pivot waited, and now serves {label(known.current)}."
            raise Refusal(cause, "Run it again if you still want it.")
        if trial:
            policy = replace(self.policy, side_by_side=False, leaving=unit.installed(host))
            candidate, in_place = placement.place(host, release, known, policy)
        else:
            candidate, in_place = self._plan(release, known, rollout)
        self._require_own_names(release)
        self._require_startable(candidate, known.current)
        with host.mutex():
            if not trial:
                setbacks.note_start(self.store, candidate, is_undo=bool(rollout and rollout.is_undo))
                self.note(history.SWITCHING, change=f"{label(known.current)} -> {label(candidate)}")
            host.systemd.systemctl("start", jobs.REVERT_TIMER)
            is_restart = self.told.get("command") == "restart"
            jobs.save_switch(host, jobs.Switch(self.token, candidate, in_place, is_restart=is_restart, orders=orders))
            jobs.launch(self.store, "start", self.token, self.timeouts)

    def commit(self, verdict: Verdict) -> None:
        if verdict.objection:
            raise Refusal(verdict.objection)
        with self.host.mutex():
            pending, job = jobs.switch(self.host), jobs.last(self.host)
            if self._is_own(job, "commit"):
                return  # the start has gone on to it, or the request was sent again after a lost connection
            if not (pending and pending.invocations and self._is_own(job, "start")):
                raise Refusal("The host no longer holds this pivot's candidate: it restarted, or reverted by itself.")
            jobs.save_switch(self.host, replace(pending, candidate=verdict.on(pending.candidate)))
            jobs.launch(self.store, "commit", self.token, self.timeouts)

    def restore(self, reason: str) -> None:
        with self.host.mutex():
            job = jobs.running(self.host, "commit", "restore")
            if self._is_own(job, "restore"):
                return  # the timer got there first
            if (pending := jobs.switch(self.host)) and pending.service != self.store.service:
                raise Refusal(f"The host is switching {pending.service}.", jobs.WAIT_FOR_IT)
            if job:
                raise Refusal(f"The host is in the middle of a {job.name}.", "Look at it with the status playbook.")
            self.host.lease.take(self.token, self.owner, self.revert_after)
            jobs.launch(self.store, "restore", self.token, self.timeouts, reason)

    def follow_head(self, cursor: Cursor) -> Result:
        """Waits a little for a worker to be level with its head, at some time after it was first asked."""
        host, now = self.host, self.host.clock.monotonic()
        after = now if cursor.after is None else min(cursor.after, now)

        def is_level() -> bool:
            return not membership.load(host) or (host.disk.read_json(paths.LAST_SYNCED) or 0) >= after

        if not host.clock.wait(is_level, jobs.LONGEST_POLL, every=0.1):
            if not host.systemd.is_active(NODE_UNIT):
                raise Refusal(f"{NODE_UNIT} is not running.", f"See `journalctl -u {NODE_UNIT}`.")
            return events.running(replace(cursor, after=after))
        current = self.store.current()
        return {"id": id_of(current), "serving": label(current), "drift": drift.of(host, current)}

    def unlock(
        self,
        question: observe.Question,
        release: str | None,
        fingerprint: dict[str, str] | None,
        *,
        is_last: bool = True,
    ) -> Result:
        """Says what the host does now. If it serves `release`, it notes that this fingerprint's input is applied."""
        host = self.host
        if self.dry_run:
            return {}
        with host.mutex():
            is_ours, is_at_rest = host.lease.was_taken_by(self.token), not jobs.is_under_way(host)
            if is_last:  # of the run's services on this host
                host.lease.drop(self.token)
            known, digests = self.store.load(), observe.digests(host, question)
            if release and fingerprint and is_ours and is_at_rest and id_of(known.current) == release:
                self.store.save(replace(known, applied=Applied(release, fingerprint, digests)))
        setbacks.publish(self.store)
        found = drift.of(host, known.current) if is_at_rest else []
        now = {"id": id_of(known.current), "serving": label(known.current), "details": details(known.current)}
        return {**now, "digests": digests, "drift": found}

    def verified(self, release: str, failure: str) -> Result:
        """Notes how a verify of that release has ended. It needs no lease, since it leaves the record alone."""
        if not self.dry_run:
            with self.host.mutex():
                setbacks.note_verify(self.store, release, failure)
            self.note("failed" if failure else "verified", failure)
        return {}

    def rescored(self, release: str, reference: dict[str, Any]) -> Result:
        self.lock()
        with self.host.mutex():
            known = self.store.load()
            if known.current and known.current.id == release:
                self.store.save(replace(known, current=replace(known.current, reference=reference)))
        return {"changed": True}

    def note(self, outcome: str, detail: str = "", change: str = "") -> None:
        if outcome and not self.dry_run:
            told = {**self.told, "outcome": outcome, "detail": detail, "change": change}
            history.note(self.host, self.store.service, self.token, **told)

    def remove(self) -> Result:
        """Removes every unit of the collection. Each current release goes into its service's history.

        It is the way out for a host whose record cannot be put right, so it asks nothing of that.
        """
        if not self.dry_run:
            self._take_lease()
        host, stores = self.host, self.store.all()
        ours = [
            *agent_units.own_names(host),
            *(name for each in stores for name in unit.others(each.host, None, each.current())),
        ]
        names = [name for name in ours if host.disk.exists(paths.UNITS / name)]
        diffs = [host.disk.diff(paths.UNITS / name, "") for name in names]
        if names and not self.dry_run:
            membership.leave(host)
            host.systemd.systemctl("disable", *names)
            unit.remove(host, ours)
            for each in stores:
                each.commit(None)
                gateway.persist(each.host, None)
        return {"changed": bool(names), "diff": diffs, "units": names}

    def retire(self, cursor: Cursor) -> Result:
        """Removes this one service, once its requests have finished."""
        host, current = self.host, self.store.current()
        names = unit.others(host, None, current)
        result = {
            "changed": bool(names),
            "diff": [host.disk.diff(paths.UNITS / name, "") for name in names],
            "units": names,
        }
        if self.dry_run:
            return result
        self._take_lease()
        gateway.withdraw(host)
        gateway.close(host)
        began, ends = (
            host.clock.monotonic() if cursor.after is None else cursor.after,
            gateway.targets(current).values(),
        )
        left = began + self.timeouts.drain - host.clock.monotonic()
        if (
            not host.clock.wait(lambda: not host.network.connections_to(ends), min(left, jobs.LONGEST_POLL), 0.05)
            and left > 0
        ):
            return events.running(replace(cursor, after=began))
        with host.mutex():
            # In this order, a host that goes down halfway either serves it again or has a stray unit.
            gateway.persist(host, None)
            self.store.commit(None)
            gateway.set_names(host, None)
            unit.remove(host, names)
            host.disk.remove(host.drain_mark)
        return result

    def is_switching(self) -> bool:
        pending = jobs.switch(self.host)
        return bool(pending and (pending.token, pending.service) == (self.token, self.store.service))

    def _is_own(self, job: jobs.Job | None, name: jobs.Name) -> bool:
        return bool(job and (job.name, job.token, job.service) == (name, self.token, self.store.service))

    def _mend(self) -> list[str]:
        return [] if jobs.is_under_way(self.host) else reconcile.mend_all(self.store, dry_run=self.dry_run)

    def _take_lease(self) -> None:
        membership.require_head_at_rest(self.host)
        with self.host.mutex():
            self.host.lease.require_free(self.token)
            if not self.is_switching() and jobs.is_under_way(self.host) and jobs.revert_if_abandoned(self.store):
                raise Refusal("The host is still finishing or undoing an earlier pivot.", jobs.WAIT_FOR_IT)
            self.host.lease.take(self.token, self.owner, self.revert_after)

    def _is_sound(self, current: Deployment) -> bool:
        if drift.of(self.host, current):
            return False
        return all(each.serves for each in liveness.health(self.host, current, self.timeouts.stall).values())

    def _plan(self, release: Release, known: Record, rollout: Rollout | None) -> tuple[Deployment, bool]:
        host, policy = self.host, self.policy
        if ours := set(self.take_over) & {*agent_units.NAMES, haproxy.UNIT, *unit.installed(host)}:
            raise Refusal(f"{min(ours)} is the collection's own unit.", "Take it out of vllm_service_take_over.")
        # Once the host has served a release, the old unit may well have been deleted.
        predecessors = takeover.find(host, self.take_over, must_exist=not known.served)
        if predecessors and (release.group or group_of(known.current)):
            remedy = "Stop and disable it yourself, or first pivot this host on its own."
            raise Refusal(f"A group cannot take over from {predecessors[0].unit}.", remedy)
        if predecessors:
            policy = replace(policy, side_by_side=False, leaving=self.take_over)
        candidate, in_place = placement.place(host, release, known, policy, dry_run=self.dry_run)
        if known.current and known.current.id == candidate.id:  # a repair is nothing that a rollback could undo
            rollout = known.current.rollout
        return replace(candidate, took_over=predecessors, rollout=rollout), in_place

    def _update(self, known: Record, current: Deployment, candidate: Deployment) -> bool:
        smoke = {**candidate.release.smoke, "new_reference": False}
        release = replace(
            current.release, smoke=smoke, bench=candidate.release.bench, quality=candidate.release.quality
        )
        if not self.dry_run:
            updated = replace(
                current, release=replace(release, request=candidate.release.request), first_port=candidate.first_port
            )
            self.store.save(replace(known, current=updated))
        return release != current.release

    def _enrol(self, candidate: Deployment, current: Deployment | None) -> None:
        if candidate.group:
            if candidate.release.is_worker:  # no later step of this run writes it
                unit.write(self.host, candidate)
            membership.join(
                self.host, membership.Membership(candidate.group, candidate, self.timeouts, self.revert_after)
            )
        elif not group_of(current):
            membership.leave(self.host)

    def _leave_group(self) -> None:
        membership.leave(self.host)
        if is_worker(current := self.store.current()):
            self.host.systemd.stop(units(current))
            self.store.commit(None)

    def _require_own_names(self, release: Release) -> None:
        for other in (
            each.release for each in self.store.neighbours() if each.release.service not in self.policy.vacating
        ):
            if shared := set(release.names) & set(other.names):
                cause = f"The services {release.service} and {other.service} would both answer to {min(shared)}."
                raise Refusal(cause, "Give one of them a served-model-name of its own.")

    def _require_startable(self, candidate: Deployment, current: Deployment | None) -> None:
        host = self.host
        if absent := host.supplies.missing(candidate.release):
            raise Refusal(f"{label(candidate)} cannot start: {'; '.join(absent)}.", "Pivot to it instead.")
        # On a host that serves nothing, the gateway may be waiting for its port, or be off since it was a worker.
        if not (gateway.is_running(host) or (not current and host.disk.exists(paths.UNITS / haproxy.UNIT))):
            raise Refusal(f"{haproxy.UNIT} is not running.", "Start it, or run a pivot, which sets it up.")
        for folder in (paths.STATE, Path(candidate.release.home).parent):
            if (free := host.disk.free_bytes(folder)) < SPARE_BYTES:
                cause = f"The disk of {folder} has only {free >> 20} MiB free."
                raise Refusal(cause, "Free some space and run this again.")
