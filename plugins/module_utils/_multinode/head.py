"""What a group's head does all the time: it tells what it runs, and restarts the group when a worker is lost."""

from __future__ import annotations

import syslog
from typing import TypedDict

from .._service import gateway, liveness
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, id_of, units
from .._switch import jobs
from .membership import Membership
from .worker_monitor import WorkerMonitor

SILENCE = 15


class HeadState(TypedDict):
    running: str  # a release's id
    epoch: str  # names this run of it
    committed: str
    coming: str  # a candidate's id
    switching: bool


class Head:
    def __init__(self, store: ServiceStore) -> None:
        self.store, self.host = store, store.host
        self._workers: WorkerMonitor | None = None
        self._watch: liveness.Watch | None = None
        self._has_missed_a_worker = False

    def state(self) -> HeadState:
        # In this order, a switch that ends meanwhile is never told without its outcome.
        pending = jobs.switch(self.host)
        is_switching = bool(pending or jobs.running(self.host, "restore"))
        current, candidate = self.store.current(), pending.candidate if pending else None
        running = epoch = ""
        for each in (current, candidate):
            if each and each.group:
                unit = self.host.systemd.show(each.replicas[0].unit, "ActiveState", "InvocationID")
                if unit["ActiveState"] == "active":
                    running, epoch = each.id, unit["InvocationID"]
        committed, coming = id_of(current), id_of(candidate)
        return HeadState(running=running, epoch=epoch, committed=committed, coming=coming, switching=is_switching)

    def act(self, member: Membership) -> None:
        current, state, workers = self.store.current(), self.state(), self._workers
        if not (current and current.group):
            return
        if not workers or workers.unit not in units(current) or state["epoch"] not in ("", workers.epoch):
            workers = self._workers = WorkerMonitor(self.host, current, current.group)
            self._watch = None
        workers.ask()
        is_complete = not workers.silent_for(0)
        self._has_missed_a_worker |= not is_complete
        if state["switching"]:
            return  # its job watches the workers
        if state["epoch"] == workers.epoch and (reasons := workers.problems or self._hung_by(workers, current)):
            if self.state() == state:
                self.host.systemd.log(f"Restarting the group. {' '.join(reasons)}", syslog.LOG_ERR)
                self.host.systemd.systemctl("try-restart", "--no-block", workers.unit)
        elif is_complete and self._has_missed_a_worker:
            self._resume(current, member)

    def _hung_by(self, workers: WorkerMonitor, current: Deployment) -> list[str]:
        """Silence alone proves nothing: the engine's own connections may be sound."""
        if not (silent := workers.silent_for(SILENCE)):
            self._watch = None
            return []
        url, call = current.urls[0], current.release.sign_of_life
        self._watch = liveness.watch(self.host, url, call, workers.epoch, self._watch, liveness.PATIENCE)
        if not self._watch or self.host.clock.monotonic() < self._watch["alive_at"] + liveness.PATIENCE:
            return []
        return [f"{', '.join(silent)} does not answer, and neither does the engine."]

    def _resume(self, current: Deployment, member: Membership) -> None:
        """systemd, or a rollback, may have given up on the group while a worker was away."""
        host = self.host
        with host.mutex():
            if host.lease.holder() or jobs.switch(host) or jobs.running(host, "restore"):
                return
            self._has_missed_a_worker = False
            if host.systemd.state(units(current)[0]) == "failed" or not gateway.routes_to(host, current):
                jobs.launch(self.store, "restore", "", member.timeouts, "a lost worker came back")
