"""Answers one call of the module vllm_switch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from .._base import events, values
from .._base.errors import Refusal
from .._base.events import Cursor
from .._gates.model import media
from .._service.host import Host
from .._service.placement import Policy
from .._service.store import ServiceStore
from .._spec.deployment import Rollout
from .._spec.options import to_argv
from .._spec.release import Release
from .._switch import jobs
from .._switch.verdict import Verdict
from . import care
from .control import Pivot, Result
from .observe import Question

JOBS: tuple[jobs.Name, ...] = ("start", "commit", "restore")
STEPS = (
    "lock",
    "stage",
    *JOBS,
    "follow",
    "unlock",
    "verified",
    "rescored",
    "remove",
    "retire",
    "drain",
    "resume",
    "logs",
    "history",
)


def answer(host: Host, given: Mapping[str, Any], cursor: Cursor, *, dry_run: bool = False) -> Result:
    """`given` holds the module's arguments. Those that a step does not use may be missing."""
    host = host.of(given["service"])
    pivot = _pivot(ServiceStore(host), given["holder"], given["settings"], dry_run)
    rollout = values.from_json(Rollout, given["rollout"]) if given.get("rollout") else None
    orders = values.from_json(jobs.Orders, given["orders"]) if given.get("orders") else None
    steps: dict[str, Callable[[], Any]] = {
        "lock": pivot.lock,
        "stage": lambda: pivot.stage(_release(given), rollout),
        "start": lambda: pivot.start(_release(given), given.get("replaces"), rollout, orders),
        "commit": lambda: pivot.commit(Verdict(given["gates"], given["points"], given.get("reference"))),
        "restore": lambda: pivot.restore(given["reason"]),
        "follow": lambda: pivot.follow_head(cursor),
        "unlock": lambda: _unlock(pivot, given),
        "drain": lambda: care.begin_drain(pivot, cursor),
        "resume": lambda: care.resume(pivot, given["replaces"], given["gates"]),
        "logs": lambda: care.logs(pivot.store, given["logs_of"], given["lines"]),
        "history": lambda: care.past(pivot.store, given["lines"]),
        "verified": lambda: pivot.verified(given["replaces"], given["reason"]),
        "rescored": lambda: pivot.rescored(given["replaces"], given["reference"]),
        "remove": pivot.remove,
        "retire": lambda: pivot.retire(cursor),
    }
    step = given["step"]
    if step not in JOBS:
        return dict(steps[step]())
    if dry_run:
        return {"changed": True}
    if cursor.seen is None:
        try:
            steps[step]()
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal), "untouched": step == "start" and not pivot.is_switching()}
        if step == "start":
            # The sooner the controller knows, the less likely it is to ask again of a host that has rebooted since.
            return events.running(replace(cursor, seen=0))
    return {"changed": True, **jobs.follow(host, step, pivot.token, cursor)}


def _unlock(pivot: Pivot, given: Mapping[str, Any]) -> Result:
    pivot.note(given.get("outcome") or "", given.get("reason") or "")
    return pivot.unlock(
        Question(**given["question"]),
        given.get("replaces"),
        given.get("fingerprint"),
        is_last=given.get("is_last", True),
    )


def _pivot(store: ServiceStore, holder: Mapping[str, str], settings: Mapping[str, Any], dry_run: bool) -> Pivot:
    """`settings` are the variables of the role vllm_service."""
    names = ("drain", "start", "stall", "gpu_release", "head_start")
    return Pivot(
        store,
        token=holder["id"],
        owner=holder["owner"],
        revert_after=settings["revert_after"],
        policy=Policy(
            first_port=settings["first_port"],
            allowed_gpus=settings["gpus"],
            side_by_side=settings["side_by_side"],
            renew_units=settings["renew_units"],
            avoids_faults="health" not in settings.get("waive", ()),
            vacating=settings.get("vacating", ()),
        ),
        timeouts=values.from_json(jobs.Timeouts, {name: settings[f"{name}_timeout"] for name in names}),
        dry_run=dry_run,
        take_over=settings["take_over"],
        told={name: holder[name] for name in ("who", "command", "reason") if name in holder},
    )


def _release(given: Mapping[str, Any]) -> Release:
    try:
        release = Release.from_json(given["release"])
    except (LookupError, TypeError) as error:
        raise Refusal(f"The release lacks a part: {error}.", "Give it as the host's record holds one.") from error
    # In check mode there may be no engine to ask for the command line.
    release = replace(release, service=given["service"])
    return media.limited(replace(release, argv=release.argv or to_argv(release.serve)))
