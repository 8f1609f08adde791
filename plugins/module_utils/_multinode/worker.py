"""What a group's worker does all the time: it runs what its head runs, and records what its head has committed.

It decides nothing itself. So the head's one atomic write commits the whole group, and the head's rollback is the
group's, with or without a controller.
"""

from __future__ import annotations

import contextlib
import syslog
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._base import values
from .._base.errors import Refusal
from .._base.events import Phase
from .._gates.diagnose.reader import diagnose
from .._host import paths
from .._service import builds, unit
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, is_worker, label, units
from .._switch import jobs
from .._switch.moves import Moves
from .head import HeadState
from .membership import Membership
from .worker_monitor import WorkerState

GONE = HeadState(running="", epoch="", committed="", coming="", switching=False)


@dataclass(frozen=True)
class Following:
    """On disk, so that after a reboot the worker knows that it has dropped out of this run of the head."""

    format: int = 1
    epoch: str = ""
    unit: str = ""
    invocation: str = ""
    problem: str = ""
    left_service: bool = False  # it stopped a release of its own, and owes that a restore unless the head commits


class Worker:
    def __init__(self, store: ServiceStore) -> None:
        self.store, self.host, self.systemd = store, store.host, store.host.systemd
        self._now = Following()
        with contextlib.suppress(ValueError, TypeError):  # missing or damaged
            self._now = values.from_json(Following, self.host.disk.read_json(paths.FOLLOWING))
        self._exposed: list[str] = []
        self._heard = self.host.clock.monotonic()
        self._warmed = ""

    def state(self) -> WorkerState:
        now = self._now
        return WorkerState(epoch=now.epoch, problem=now.problem, exposed=self._exposed, is_running=bool(now.unit))

    def act(self, member: Membership) -> None:
        host, began = self.host, self.host.clock.monotonic()
        self._look_at_unit()
        if jobs.running(host, "restore"):
            return
        head: HeadState | None = host.nodes.ask(member.group, member.group.head)
        if head:
            self._heard = host.clock.monotonic()
        elif host.clock.monotonic() < self._heard + member.revert_after:
            return
        try:
            if head or not is_worker(self.store.current()):
                self._follow(head or GONE, member)
        finally:  # a pivot waits for this, and must go on to report a worker that cannot catch up
            if not (head and head["switching"]) and not jobs.running(host, "restore"):
                host.disk.write_json(paths.LAST_SYNCED, began)

    def _follow(self, head: HeadState, member: Membership) -> None:
        held = {each.id: each for each in reversed(member.deployments(self.store))}
        if (coming := held.get(head["coming"])) and self._warmed != coming.id:
            self._warmed = coming.id
            self.host.clock.beside(partial(self.host.supplies.warm_page_cache, coming.release, self._log))
        if head["epoch"] != self._now.epoch or not head["epoch"]:
            self._stop()
            if head["epoch"]:
                self._join(held.get(head["running"]), head["epoch"], member)
        if head["switching"] and self._now.unit:
            found = self.host.network.exposed(self.systemd.pids(self._now.unit), member.group.own_node.interface)
            self._exposed = list(map(str, found))
        self._record(held.get(head["committed"]), head, member)

    def _record(self, committed: Deployment | None, head: HeadState, member: Membership) -> None:
        current = self.store.current()
        if committed and units(committed) != units(current):
            committed = replace(committed, since=self.host.clock.stamp())
            self.store.commit(committed)
            Moves(self.host, member.timeouts, self._log).become_worker(committed, current)
            self._note(left_service=False)
        elif not committed and not head["switching"]:
            if is_worker(current):
                self.systemd.log(f"The head no longer serves {label(current)}.")
                self.store.commit(None)
            elif self._now.left_service:
                with self.host.mutex():
                    jobs.launch(self.store, "restore", "", member.timeouts, "its group was not committed")
                self._note(left_service=False)

    def _join(self, deployment: Deployment | None, epoch: str, member: Membership) -> None:
        self._exposed = []
        try:
            if not deployment:
                raise Refusal("The host does not hold the release that its head runs.", "Pivot the whole group.")
            if absent := self.host.supplies.missing(deployment.release):
                raise Refusal(f"{'; '.join(absent)}.", "Pivot the whole group.")
            name, current = units(deployment)[0], self.store.current()
            self._note(unit=name, invocation="", left_service=bool(current) and not is_worker(current))
            self._start(deployment, current, Moves(self.host, member.timeouts, self._log))
            self._note(epoch=epoch, invocation=self.systemd.invocation(name), problem="")
        except (Refusal, OSError) as error:
            self._fail(str(error), epoch)

    def _start(self, deployment: Deployment, current: Deployment | None, moves: Moves) -> None:
        """Whether it came up is for the head to find out."""
        builds.require_unchanged(self.host, deployment)
        if not is_worker(current):
            moves.take_out_of_service(current)
        self.systemd.stop(unit.installed(self.host))
        moves.wait_for_gpus(deployment.replicas, current)
        self._log(Phase.START, f"starting {label(deployment)}")
        unit.write(self.host, deployment)
        self.systemd.systemctl("start", *units(deployment))

    def _stop(self) -> None:
        if self._now.unit:
            self.systemd.stop([self._now.unit])
            self._note(unit="", invocation="")

    def _look_at_unit(self) -> None:
        name, invocation = self._now.unit, self._now.invocation
        if invocation and not self._now.problem and not self.systemd.is_running_as(name, invocation):
            found = diagnose(self.systemd.journal(invocation, last=2000))
            why = f" {found['kind']}: {found['evidence']} {found['remedy'] or ''}" if found["kind"] else ""
            self._fail(f"{name} exited.{why.rstrip()} The log: `journalctl -u {name}`.", self._now.epoch)

    def _fail(self, problem: str, epoch: str) -> None:
        self.systemd.log(problem, syslog.LOG_ERR)
        self._note(epoch=epoch, problem=problem[:4000])

    def _note(self, **changes: Any) -> None:
        self._now = replace(self._now, **changes)
        with contextlib.suppress(OSError):  # a rollback must work on a full disk
            self.host.disk.write_json(paths.FOLLOWING, values.to_json(self._now))

    def _log(self, _phase: Phase, text: str) -> None:
        self.systemd.log(text)
