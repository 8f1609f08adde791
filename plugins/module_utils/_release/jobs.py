"""The steps of a switch run as jobs in vllm-switch.service, so that they outlive any SSH connection.

Whoever launches one holds paths.MUTEX. Only the job itself writes to its file afterwards.
"""

from __future__ import annotations

import syslog
import time
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypedDict

from .. import _files
from .._errors import Refusal
from .._host import paths, systemd
from . import evidence, gateway, lease, record
from .record import Deployment

UNIT = "vllm-switch.service"
REVERT_TIMER = "vllm-revert.timer"
LONGEST_POLL = 3
UNFINISHED_COMMIT = "the host went down in the middle of a commit"

Name = Literal["start", "commit", "restore"]


@dataclass(frozen=True)
class Timeouts:
    drain: float = 120
    start: float = 3600
    stall: float = 600
    gpu_release: float = 120
    head_start: float = 0


class Switch(TypedDict):
    """Exists from before the first step that clients could notice until a commit or a restore has ended."""

    token: str
    candidate: Deployment
    in_place: bool
    invocations: list[str]  # of the candidate's units, once they are ready


class Job(TypedDict):
    name: Name
    token: str
    timeouts: dict[str, float]
    reason: str
    progress: list[str]
    result: dict[str, Any] | None


def switch() -> Switch | None:
    stored: Switch | None = _files.read_json(paths.SWITCH)
    return stored


def last() -> Job | None:
    stored: Job | None = _files.read_json(paths.JOB)
    return stored


def running(*names: Name) -> Job | None:
    job = last()
    return job if job and job["name"] in names and not job["result"] and systemd.is_active(UNIT) else None


def is_under_way() -> bool:
    return bool(switch() or running("commit", "restore"))


def launch(name: Name, token: str, timeouts: Timeouts, reason: str = "") -> None:
    systemd.stop([UNIT])
    job = Job(name=name, token=token, timeouts=asdict(timeouts), reason=reason, progress=[], result=None)
    _files.write_json(paths.JOB, job)
    systemd.systemctl("start", UNIT)


def follow(name: Name, token: str, seen: int) -> dict[str, Any]:
    """The progress after the first `seen` lines, and the result if there is one. Returns within a few seconds."""
    deadline = time.monotonic() + LONGEST_POLL
    while True:
        overdue = time.monotonic() > deadline
        has_stopped = overdue and not systemd.is_active(UNIT)
        job = last()
        if not job:
            raise Refusal("The host restarted during the switch.")
        if (job["name"], job["token"]) != (name, token):
            raise Refusal(f"The host gave this switch up: {job['reason'] or 'another pivot took over'}.")
        if job["result"]:
            return {"progress": job["progress"][seen:], **job["result"]}
        if has_stopped:
            raise Refusal("The switch's job on the host died.", f"See `journalctl -u {UNIT}`.")
        if overdue:
            return {"progress": job["progress"][seen:], "running": True}
        time.sleep(0.05)


def revert_if_abandoned() -> bool:
    """Launches a restore for a switch whose controller is gone. Returns whether a switch is still under way."""
    if running("commit", "restore"):
        return True
    if pending := switch():
        if not lease.live():
            job = last()
            timeouts = Timeouts(**job["timeouts"]) if job else Timeouts()
            launch("restore", pending["token"], timeouts, "its controller fell silent")
        return True
    current = record.load()["current"]
    # Once is enough: on a disk that takes no writes, it would go on for ever.
    has_tried = (job := last()) is not None and job["reason"] == UNFINISHED_COMMIT
    if current and not (lease.live() or has_tried or gateway.is_persisted(current)):
        if dispute := evidence.weigh().dispute:
            systemd.log(str(dispute), syslog.LOG_ERR)
            return False
        launch("restore", "", Timeouts(), UNFINISHED_COMMIT)
        return True
    return False
