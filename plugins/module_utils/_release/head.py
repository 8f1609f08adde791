"""What a group's head does all the time: it tells what it runs, and restarts the group when a worker is lost."""

from __future__ import annotations

import syslog
import time
from typing import TypedDict

from .. import _files
from .._endpoint import Endpoint
from .._host import paths, systemd
from . import gateway, group, jobs, lease, record, watchdog
from .crew import Crew
from .enrolment import Enrolment
from .record import Deployment

SILENCE = 15


class HeadState(TypedDict):
    running: str  # a release's id
    epoch: str  # names this run of it
    committed: str
    coming: str  # a candidate's id
    switching: bool


class Head:
    def __init__(self) -> None:
        self._crew: Crew | None = None
        self._watch: watchdog.Watch | None = None
        self._has_missed_a_worker = False

    def state(self) -> HeadState:
        # In this order, a switch that ends meanwhile is never told without its outcome.
        pending = jobs.switch()
        is_switching = bool(pending or jobs.running("restore"))
        current, candidate = record.load()["current"], pending["candidate"] if pending else None
        running = epoch = ""
        for each in (current, candidate):
            if each and group.of(each):
                unit = systemd.show(each["replicas"][0]["unit"], "ActiveState", "InvocationID")
                if unit["ActiveState"] == "active":
                    running, epoch = each["id"], unit["InvocationID"]
        committed, coming = (each["id"] if each else "" for each in (current, candidate))
        return HeadState(running=running, epoch=epoch, committed=committed, coming=coming, switching=is_switching)

    def act(self, node: Enrolment) -> None:
        current, state = record.load()["current"], self.state()
        if not current or not group.of(current):
            return
        if (
            not self._crew
            or self._crew.unit not in record.units(current)
            or state["epoch"] not in ("", self._crew.epoch)
        ):
            self._crew, self._watch = Crew(current), None
        crew = self._crew
        crew.call()
        is_complete = not crew.silent_for(0)
        self._has_missed_a_worker |= not is_complete
        if state["switching"]:
            return  # its job watches the workers
        if state["epoch"] == crew.epoch and (reasons := crew.problems or self._hung_by(crew, current)):
            if self.state() == state:
                systemd.log(f"Restarting the group. {' '.join(reasons)}", syslog.LOG_ERR)
                systemd.systemctl("try-restart", "--no-block", crew.unit)
        elif is_complete and self._has_missed_a_worker:
            self._resume(current, node)

    def _hung_by(self, crew: Crew, current: Deployment) -> list[str]:
        """Silence alone proves nothing: the engine's own connections may be sound."""
        if not (silent := crew.silent_for(SILENCE)):
            self._watch = None
            return []
        endpoint = Endpoint(record.urls(current)[0])
        self._watch = watchdog.observe(endpoint, crew.epoch, self._watch, watchdog.PATIENCE)
        if not self._watch or time.monotonic() < self._watch["alive_at"] + watchdog.PATIENCE:
            return []
        return [f"{', '.join(silent)} does not answer, and neither does the engine."]

    def _resume(self, current: Deployment, node: Enrolment) -> None:
        """systemd, or a rollback, may have given up on the group while a worker was away."""
        with _files.locked(paths.MUTEX):
            if lease.live() or jobs.switch() or jobs.running("restore"):
                return
            self._has_missed_a_worker = False
            has_failed = systemd.show(record.units(current)[0], "ActiveState")["ActiveState"] == "failed"
            if has_failed or not gateway.routes_to(current):
                jobs.launch("restore", "", jobs.Timeouts(**node["timeouts"]), "a lost worker came back")
