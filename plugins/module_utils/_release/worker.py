"""What a group's worker does all the time: it runs what its head runs, and records what its head has committed.

It decides nothing itself. So the head's one atomic write commits the whole group, and the head's rollback is the
group's, with or without a controller.
"""

from __future__ import annotations

import contextlib
import syslog
import threading
import time
from typing import Any, TypedDict, cast

from .. import _files
from .._diagnose.reader import diagnose
from .._errors import Refusal
from .._host import network, paths, processes, systemd
from . import enrolment, group, jobs, record, status, wire
from .crew import WorkerState
from .enrolment import Enrolment
from .head import HeadState
from .page_cache import warm_page_cache
from .record import Deployment
from .switch import Steps

FORMAT = 1
GONE = HeadState(running="", epoch="", committed="", coming="", switching=False)


class Following(TypedDict):
    """On disk, so that after a reboot the worker knows that it has dropped out of this run of the head."""

    format: int
    epoch: str
    unit: str
    invocation: str
    problem: str
    left_service: bool  # it stopped a release of its own, and owes that a restore unless the head commits


class Worker:
    def __init__(self) -> None:
        fresh = Following(format=FORMAT, epoch="", unit="", invocation="", problem="", left_service=False)
        self._now = cast(Following, _files.read_notes(paths.FOLLOWING, FORMAT)) or fresh
        self._exposed: list[str] = []
        self._heard = time.monotonic()
        self._warmed = ""

    def state(self) -> WorkerState:
        now = self._now
        return WorkerState(
            epoch=now["epoch"], problem=now["problem"], exposed=self._exposed, is_running=bool(now["unit"])
        )

    def act(self, node: Enrolment) -> None:
        began = time.monotonic()
        self._look_at_unit()
        if jobs.running("restore"):
            return
        head: HeadState | None = wire.ask(node["group"], node["group"]["nodes"][0])
        if head:
            self._heard = time.monotonic()
            self._follow(head, node)
        elif time.monotonic() < self._heard + node["revert_after"]:
            return
        elif not group.is_worker(record.load()["current"]):
            self._follow(GONE, node)
        if not (head and head["switching"]) and not jobs.running("restore"):
            _files.write_json(paths.SETTLED, began)

    def _follow(self, head: HeadState, node: Enrolment) -> None:
        held = {each["id"]: each for each in reversed(enrolment.deployments(node))}
        if (coming := held.get(head["coming"])) and self._warmed != coming["id"]:
            self._warmed = coming["id"]
            threading.Thread(target=warm_page_cache, args=(coming, systemd.log), daemon=True).start()
        if head["epoch"] != self._now["epoch"] or not head["epoch"]:
            self._stop()
            if head["epoch"]:
                self._join(held.get(head["running"]), head["epoch"], node)
        if head["switching"] and self._now["unit"]:
            interface = group.own_node(node["group"])["interface"]
            self._exposed = network.exposed(processes.of_unit(self._now["unit"]), interface)
        self._record(held.get(head["committed"]), head, node)

    def _record(self, committed: Deployment | None, head: HeadState, node: Enrolment) -> None:
        current = record.load()["current"]
        if committed and record.units(committed) != record.units(current):
            committed = {**committed, "since": record.now()}
            record.commit(committed)
            _steps(node).settle_as_worker(committed)
            self._note(left_service=False)
        elif not committed and not head["switching"]:
            if group.is_worker(current):
                systemd.log(f"The head no longer serves {record.label(current)}.")
                record.commit(None)
            elif self._now["left_service"]:
                with _files.locked(paths.MUTEX):
                    jobs.launch("restore", "", jobs.Timeouts(**node["timeouts"]), "its group was not committed")
                self._note(left_service=False)

    def _join(self, deployment: Deployment | None, epoch: str, node: Enrolment) -> None:
        self._exposed = []
        try:
            if not deployment:
                raise Refusal("The host does not hold the release that its head runs.", "Pivot the whole group.")
            if absent := status.missing_files(deployment):
                raise Refusal(f"{'; '.join(absent)}.", "Pivot the whole group.")
            unit, current = record.units(deployment)[0], record.load()["current"]
            self._note(unit=unit, invocation="", left_service=bool(current) and not group.is_worker(current))
            _steps(node).start_as_worker(deployment)
            self._note(epoch=epoch, invocation=systemd.invocation(unit), problem="")
        except (Refusal, OSError) as error:
            self._fail(str(error), epoch)

    def _stop(self) -> None:
        if self._now["unit"]:
            systemd.stop([self._now["unit"]])
            self._note(unit="", invocation="")

    def _look_at_unit(self) -> None:
        unit, invocation = self._now["unit"], self._now["invocation"]
        if not invocation or self._now["problem"]:
            return
        if systemd.show(unit, "ActiveState", "InvocationID") != {"ActiveState": "active", "InvocationID": invocation}:
            found = diagnose(systemd.journal(invocation, last=2000))
            why = f" {found['kind']}: {found['evidence']} {found['remedy'] or ''}" if found["kind"] else ""
            self._fail(f"{unit} exited.{why.rstrip()} The log: `journalctl -u {unit}`.", self._now["epoch"])

    def _fail(self, problem: str, epoch: str) -> None:
        systemd.log(problem, syslog.LOG_ERR)
        self._note(epoch=epoch, problem=problem[:4000])

    def _note(self, **changes: Any) -> None:
        self._now = cast(Following, {**self._now, **changes})
        with contextlib.suppress(OSError):  # a rollback must work on a full disk
            _files.write_json(paths.FOLLOWING, self._now)


def _steps(node: Enrolment) -> Steps:
    job = jobs.Job(name="start", token="", timeouts=node["timeouts"], reason="", progress=[], result=None)
    return Steps(job, systemd.log)
