"""The steps of a switch run as jobs in vllm-switch.service, so that they outlive any SSH connection.

Whoever launches one holds the host's mutex. Only the job itself writes to its file afterwards.
"""

from __future__ import annotations

import syslog
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .._base import events, values
from .._base.errors import Refusal
from .._base.events import Cursor, Event
from .._host import paths
from .._service import evidence, gateway
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment
from .._spec.release import DEFAULT_SERVICE

UNIT = "vllm-switch.service"
REVERT_TIMER = "vllm-revert.timer"
LONGEST_POLL = 10  # each poll starts a module anew, which takes processor time from the engine's start
WAIT_FOR_IT = f"Run this again when it has finished: `journalctl -fu {UNIT}` shows it."
# Reasons for a restore.
ABANDONED = "its controller fell silent"
UNFINISHED_COMMIT = "the host went down in the middle of a commit"
SWEEP_ENDED = "its sweep ended"

Name = Literal["start", "commit", "restore"]


@dataclass(frozen=True)
class Timeouts:
    """In seconds. A job that no controller has asked for gets these."""

    drain: float = 120
    start: float = 3600
    stall: float = 600
    gpu_release: float = 120
    prestart: float = field(default=0, metadata={"key": "head_start"})


@dataclass(frozen=True)
class Switch:
    """Exists from before the first step that clients could notice until a commit or a restore has ended."""

    token: str
    candidate: Deployment
    in_place: bool
    invocations: list[str] = field(default_factory=list)  # of the candidate's units, once they are ready
    is_restart: bool = False  # a release that runs already is started afresh all the same
    is_trial: bool = False  # it is never committed, and has the host to itself

    @property
    def service(self) -> str:
        return self.candidate.release.service


@dataclass(frozen=True)
class Job:
    name: Name
    token: str
    timeouts: Timeouts
    reason: str = ""
    service: str = DEFAULT_SERVICE
    events: tuple[Event, ...] = ()
    result: dict[str, Any] | None = None


def switch(host: Host) -> Switch | None:
    stored = host.disk.read_json(paths.SWITCH)
    return values.from_json(Switch, stored, candidate=Deployment.from_json) if stored else None


def save_switch(host: Host, pending: Switch) -> None:
    host.disk.write_json(paths.SWITCH, values.to_json(pending))


def last(host: Host) -> Job | None:
    if not (stored := host.disk.read_json(paths.JOB)):
        return None
    return values.from_json(Job, stored, timeouts=values.one(Timeouts), events=values.many(Event.from_json))


def save(host: Host, job: Job) -> None:
    host.disk.write_json(paths.JOB, values.to_json(job))


def running(host: Host, *names: Name) -> Job | None:
    job = last(host)
    return job if job and job.name in names and not job.result and host.systemd.is_active(UNIT) else None


def is_under_way(host: Host) -> bool:
    return bool(switch(host) or running(host, "commit", "restore"))


def is_about(host: Host) -> bool:
    """Whether a switch of this very service is under way."""
    return any(each and each.service == host.service for each in (switch(host), running(host, "commit", "restore")))


def launch(store: ServiceStore, name: Name, token: str, timeouts: Timeouts, reason: str = "") -> None:
    store.host.systemd.stop([UNIT])
    save(store.host, Job(name, token, timeouts, reason, store.service))
    store.host.systemd.systemctl("start", UNIT)


def follow(host: Host, name: Name, token: str, cursor: Cursor) -> dict[str, Any]:
    """The events that the cursor has not passed, and the result if there is one."""
    deadline = host.clock.monotonic() + LONGEST_POLL
    while True:
        overdue = host.clock.monotonic() > deadline
        has_stopped = overdue and not host.systemd.is_active(UNIT)
        job = last(host)
        if not job:
            raise Refusal("The host restarted during the switch.")
        if (job.name, job.token, job.service) != (name, token, host.service):
            raise Refusal(f"The host gave this switch up: {job.reason or 'another pivot took over'}.")
        news = job.events[cursor.seen or 0 :]
        if job.result:
            return {"events": values.to_json(news), **job.result}
        if has_stopped:
            raise Refusal("The switch's job on the host died.", f"See `journalctl -u {UNIT}`.")
        if overdue:
            return events.running(replace(cursor, seen=len(job.events)), news)
        host.clock.sleep(0.02)


def revert_if_abandoned(store: ServiceStore) -> bool:
    """Launches a restore for a switch whose controller is gone. Returns whether a switch is still under way."""
    host, job = store.host, last(store.host)
    if running(host, "commit", "restore"):
        return True
    if pending := switch(host):
        if not host.lease.holder():
            launch(
                ServiceStore(host.of(pending.service)),
                "restore",
                pending.token,
                job.timeouts if job else Timeouts(),
                ABANDONED,
            )
        return True
    return not host.lease.holder() and any(_finish_commit(each, job) for each in store.all())


def _finish_commit(store: ServiceStore, last_job: Job | None) -> bool:
    host, current = store.host, store.current()
    # Once is enough: on a disk that takes no writes, it would go on for ever.
    has_tried = last_job is not None and last_job.reason == UNFINISHED_COMMIT
    if not current or has_tried or gateway.is_persisted(host, current):
        return False
    if dispute := evidence.weigh(store).dispute:
        host.systemd.log(str(dispute), syslog.LOG_ERR)
        return False
    launch(store, "restore", "", Timeouts(), UNFINISHED_COMMIT)
    return True
