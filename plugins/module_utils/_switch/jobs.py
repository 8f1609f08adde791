"""The steps of a switch run as jobs in vllm-switch.service, so that they outlive any SSH connection.

Whoever launches one holds the host's mutex. Only the job itself writes to its file afterwards.
"""

from __future__ import annotations

import syslog
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .._base import events, values
from .._base.checks import Check
from .._base.errors import Refusal
from .._base.events import GATES, Cursor, Event, Phase
from .._host import paths
from .._service import evidence, gateway
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment
from .._spec.release import DEFAULT_SERVICE

UNIT = "vllm-switch.service"
REVERT_TIMER = "vllm-revert.timer"
LONGEST_POLL = 10  # each poll starts a module anew, which takes processor time from the engine's start
JUST_NOW = 2  # seconds. A controller that is stopped at the very end of the gates may still get its commit.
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
class Orders:
    """What a start needs from the controller to go on through the gates."""

    smoke: dict[str, Any]  # the options of the smoke test, with a reference that may be another host's
    baseline: list[dict[str, Any]]  # the points that the bench compares with
    earlier: dict[str, list[Check]]  # the gates that came before the start
    may_commit: bool  # the controller has no further gate


@dataclass(frozen=True)
class Switch:
    """Exists from before the first step that clients could notice until a commit or a restore has ended."""

    token: str
    candidate: Deployment
    in_place: bool
    invocations: list[str] = field(default_factory=list)  # of the candidate's units, once they are ready
    is_restart: bool = False  # a release that runs already is started afresh all the same
    orders: Orders | None = None

    @property
    def is_trial(self) -> bool:
        """It is never committed, and has the host to itself. The controller runs its gates."""
        return not self.orders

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
    start: Job | None = None  # for a commit that the controller did not have to ask for, the job that led to it


def switch(host: Host) -> Switch | None:
    stored = host.disk.read_json(paths.SWITCH)
    return (
        values.from_json(Switch, stored, candidate=Deployment.from_json, orders=values.one(Orders)) if stored else None
    )


def save_switch(host: Host, pending: Switch) -> None:
    host.disk.write_json(paths.SWITCH, values.to_json(pending))


def last(host: Host) -> Job | None:
    return _job(stored) if (stored := host.disk.read_json(paths.JOB)) else None


def _job(stored: Mapping[str, Any]) -> Job:
    return values.from_json(Job, stored, timeouts=values.one(Timeouts), events=values.many(Event.from_json), start=_job)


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
    asked = host.clock.monotonic()
    deadline, job = asked + LONGEST_POLL, _own(host, name, token)
    if name == "start":
        host.disk.write_json(paths.ASKED, asked)
    has_stopped = is_overdue = False
    while not job.result:
        if has_stopped:
            raise Refusal("The switch's job on the host died.", f"See `journalctl -u {UNIT}`.")
        news = job.events[cursor.seen or 0 :]
        is_measuring = bool(job.events) and job.events[-1].phase == Phase.BENCH  # a new poll would disturb that
        if any(each.phase in (*GATES, Phase.COMMIT) for each in news) or (is_overdue and not is_measuring):
            return events.running(replace(cursor, seen=len(job.events)), news)
        host.clock.sleep(0.02)
        if is_overdue := host.clock.monotonic() > deadline:
            deadline, has_stopped = deadline + 1, not host.systemd.is_active(UNIT)
        job = _own(host, name, token)
    return {"events": values.to_json(job.events[cursor.seen or 0 :]), **job.result}


def _own(host: Host, name: Name, token: str) -> Job:
    if not (job := last(host)):
        raise Refusal("The host restarted during the switch.")
    for each in filter(None, (job, job.start)):
        if (each.name, each.token, each.service) == (name, token, host.service):
            return each
    raise Refusal(f"The host gave this switch up: {job.reason or 'another pivot took over'}.")


def is_followed(host: Host) -> bool:
    """Whether the controller has asked about the start just now, or does so soon."""
    since = host.clock.monotonic() - JUST_NOW
    return host.clock.wait(lambda: (host.disk.read_json(paths.ASKED) or 0) >= since, JUST_NOW)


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
