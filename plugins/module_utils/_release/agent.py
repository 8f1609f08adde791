"""What systemd runs on a host, with no controller: `job`, `revert`, `node`, `muster`, `watchdog SECONDS`."""

from __future__ import annotations

import sys
import syslog
import time
import traceback
from typing import Any

from .. import _files
from .._checks import check
from .._errors import Refusal
from .._host import paths, systemd
from . import enrolment, jobs, muster, node, watchdog
from .head import Head
from .readiness import StartFailed
from .switch import Steps


def main() -> None:
    command, *arguments = sys.argv[1:]
    if command == "job":
        run_job()
    elif command == "node":
        node.run()
    elif command == "muster":
        # systemd also runs this for a start of a head that is running already.
        if (enrolled := enrolment.load()) and not Head().state()["epoch"]:
            muster.wait(each["release"]["group"] for each in enrolment.deployments(enrolled))
    elif command == "revert":
        with _files.locked(paths.MUTEX):
            if not jobs.revert_if_abandoned():
                systemd.systemctl("stop", jobs.REVERT_TIMER)
    else:
        watchdog.patrol(float(arguments[0]))


def run_job() -> None:
    job = jobs.last()
    if not job or job["result"]:
        return
    began = time.monotonic()

    def say(text: str) -> None:
        systemd.log(text)
        job["progress"].append(f"{time.monotonic() - began:4.0f} s  {text}")
        _files.write_json(paths.JOB, job)

    # A start is followed by a commit or a restore, and a failed commit by a restore.
    ends_switch = job["name"] != "start"
    try:
        result = getattr(Steps(job, say), job["name"])()
    except Exception as error:
        result, ends_switch = _failure(job, error), job["name"] == "restore"
    if ends_switch:
        paths.SWITCH.unlink(missing_ok=True)
    _files.write_json(paths.JOB, {**job, "result": result})


def _failure(job: jobs.Job, error: Exception) -> dict[str, Any]:
    if isinstance(error, OSError):
        error = Refusal.from_os_error(error)
    if not isinstance(error, Refusal):
        traceback.print_exc()
        error = Refusal(f"{error!r}.", f"This is a fault of the collection. See `journalctl -u {jobs.UNIT}`.")
    if job["name"] == "restore":
        systemd.log(f"ROLLBACK FAILED: {error}", syslog.LOG_CRIT)
    else:
        systemd.log(str(error), syslog.LOG_ERR)
    diagnosis = {"diagnosis": error.diagnosis} if isinstance(error, StartFailed) else {}
    return {"checks": [check(job["name"], "fail", error.cause, error.remedy)], **diagnosis}
