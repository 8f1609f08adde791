"""What systemd runs on a host, with no controller: `job`, `revert`, `node`, `muster`, `watchdog SECONDS`."""

from __future__ import annotations

import sys
import syslog
import traceback
from dataclasses import replace
from typing import Any

from .._base import values
from .._base.checks import check
from .._base.errors import Refusal
from .._base.events import Emit, Event, Phase
from .._host import paths
from .._multinode import membership, node
from .._multinode.head import Head
from .._multinode.old_workers import wait_for_workers_to_stop
from .._multinode.worker_monitor import nodes_of
from .._service import history
from .._service.host import Host
from .._service.store import ServiceStore
from .._switch import jobs
from .._switch.gates import Gates
from .._switch.readiness import StartFailed
from .._switch.steps import Steps
from .._switch.verdict import Verdict
from . import setbacks, watchdog


def main() -> None:
    run(Host(), Gates(), *sys.argv[1:])


def run(host: Host, gates: Gates, command: str, *arguments: str) -> None:
    store = ServiceStore(host)
    if command == "job":
        if (job := jobs.last(host)) and not job.result:
            _run_job(ServiceStore(host.of(job.service)), job, gates)
    elif command == "node":
        node.run(store)
    elif command == "muster":
        # systemd also runs this for a start of a head that is running already.
        if (member := membership.load(host)) and not Head(store).state()["epoch"]:
            wait_for_workers_to_stop(host, member.groups(store))
    elif command == "revert":
        with host.mutex():
            if not jobs.revert_if_abandoned(store):
                host.systemd.systemctl("stop", jobs.REVERT_TIMER)
    else:
        for each in store.all():
            setbacks.publish(each)
        watchdog.patrol(store, float(arguments[0]))


def _run_job(store: ServiceStore, job: jobs.Job, gates: Gates) -> None:
    host, began = store.host, store.host.clock.monotonic()
    events: list[Event] = []

    def emit(phase: Phase, text: str) -> None:
        host.systemd.log(text)
        events.append(Event(phase, text, round(host.clock.monotonic() - began, 1), store.service))
        jobs.save(host, replace(job, events=tuple(events)))

    # A start is followed by a commit or a restore, and a failed commit by a restore.
    ends_switch, passed = job.name != "start", None
    try:
        result = getattr(Steps(store, job, emit, nodes_of, gates), job.name)()
        passed = _ready_to_commit(host, result, emit)
    except Exception as error:
        result, ends_switch = _failure(host, job, error), job.name == "restore"
    if ends_switch:
        _note_ending(store, job, result)
        host.disk.remove(paths.SWITCH)
    ended = replace(job, events=tuple(events), result=result)
    if passed:
        commit = replace(job, name="commit", start=ended)
        with host.mutex():
            jobs.save_switch(host, passed)
            jobs.save(host, commit)
        _run_job(store, commit, gates)
    else:
        jobs.save(host, ended)


def _ready_to_commit(host: Host, result: dict[str, Any], emit: Emit) -> jobs.Switch | None:
    """The commit follows the last gate at once, but only for a controller that is there and would ask for it."""
    pending = jobs.switch(host) if "verdict" in result else None
    if not (pending and pending.orders and pending.orders.may_commit):
        return None
    own = values.from_json(Verdict, result["verdict"])
    verdict = replace(own, gates={**pending.orders.earlier, "start": result["checks"], **own.gates})
    if verdict.objection:
        return None
    emit(Phase.COMMIT, "it has passed its gates")
    return replace(pending, candidate=verdict.on(pending.candidate)) if jobs.is_followed(host) else None


def _note_ending(store: ServiceStore, job: jobs.Job, result: dict[str, Any]) -> None:
    """The controller has the last word, if it is still there."""
    outcome = (
        "switched" if job.name == "commit" else "reverted itself" if job.reason == jobs.ABANDONED else "rolled back"
    )
    if job.token:
        outcome = outcome if "id" in result else "ROLLBACK FAILED"
        history.note(store.host, store.service, job.token, outcome=outcome, detail=job.reason)


def _failure(host: Host, job: jobs.Job, error: Exception) -> dict[str, Any]:
    if isinstance(error, OSError):
        error = Refusal.from_os_error(error)
    if not isinstance(error, Refusal):
        host.systemd.log(traceback.format_exc(), syslog.LOG_ERR)
        error = Refusal(f"{error!r}.", f"This is a fault of the collection. See `journalctl -u {jobs.UNIT}`.")
    if job.name == "restore":
        host.systemd.log(f"ROLLBACK FAILED: {error}", syslog.LOG_CRIT)
    else:
        host.systemd.log(str(error), syslog.LOG_ERR)
    diagnosis = {"diagnosis": error.diagnosis} if isinstance(error, StartFailed) else {}
    return {"checks": [check(job.name, "fail", error.cause, error.remedy)], **diagnosis}
