"""The steps of one host's switch, as the controller takes them. policy.py decides, and the host does the work."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base import values
from ...module_utils._base.checks import failure_message
from ...module_utils._base.errors import Refusal
from ...module_utils._spec.deployment import Deployment
from ...module_utils._spec.release import DEFAULT_SERVICE, Release
from ...module_utils._switch.verdict import Verdict
from .._desired.plan import Action
from . import ending, gating, observing, policy
from .attempt import Attempt, Fleet, Outcome
from .policy import Move, Turn
from .run import Run, StepFailed, checks_of, error_of

UNASKED = (
    "The host could not be told to roll back. Its revert timer or its next boot will. Check with the status playbook."
)


def turn(run: Run, attempt: Attempt) -> Attempt:
    """Whether the host switches now."""
    attempt = observing.with_this_plays_wants(run, attempt)
    fleet, which = run.fleet(attempt), Turn(run.arguments["turn"])
    if which == Turn.BATCH:
        move = policy.in_batch(attempt, fleet, run.batch)
    elif which == Turn.TAKE_BACK:
        move = policy.after_batches(attempt, fleet)
    else:
        if policy.has_head_moved(attempt, fleet):
            followed = {} if run.check_mode else run.switch(attempt, "follow")
            attempt = policy.worker_outcome(attempt, fleet[attempt.place.leader], followed)
        move = policy.after_head(attempt, run.fleet(attempt), run.batch)
        attempt = replace(attempt, serving_id="") if move != Move.STAY else attempt  # it has no service of its own
    if move == Move.STAY:
        return replace(attempt, next="")
    if attempt.plan.action == Action.REMOVE:
        return ending.retire(run, attempt)
    if run.check_mode:
        how = "with the gateway closed until it has passed its gates" if attempt.staged["in_place"] else "side by side"
        run.result["changed"] = True
        note = f"Would switch from {attempt.serving} to {attempt.staged['label']}, {how}."
        return attempt.ends(Outcome.WOULD_SWITCH, note, *(f"because {each}" for each in attempt.plan.reasons))
    if move == Move.TAKE_BACK and attempt.before:
        undo = replace(attempt.rollout, is_undo=True) if attempt.rollout else None
        attempt = replace(
            attempt, release=attempt.before.release, rollout=undo, gates={}, cache={}, is_taking_back=True
        )
    else:
        run.say("\n    ".join([_announcement(attempt), *attempt.differences]))
    offered = next((each.cache["file"] for each in _twins(attempt, fleet) if each.cache.get("is_fetched")), "")
    cache = {**attempt.cache, "take": offered}
    return replace(attempt, outcome=Outcome.SWITCHING, next="switch", started={}, gated={}, exam={}, cache=cache)


def start(run: Run, attempt: Attempt) -> Attempt:
    release = _release(attempt)
    peers = {host: each.committed or each.before for host, each in run.fleet(attempt).items() if host != attempt.host}
    given = {"replaces": attempt.serving_id, "rollout": attempt.rollout}
    answer = run.switch(attempt, "start", release=release, orders=gating.orders(attempt, release, peers), **given)
    verdict = values.from_json(Verdict, answer.get("verdict") or {"gates": {}})
    # With the release's id, since the host may have committed it although its answer was lost.
    started = {"id": release.id, "is_touched": not answer.get("untouched"), "reference": verdict.reference}
    before = attempt.before
    figures: dict[str, Any] = {
        "points": verdict.points,
        "start_seconds": answer.get("start_seconds"),
        "before": {
            "serving": attempt.found.serving,
            "points": before.points if before else [],
            "start_seconds": before.start_seconds if before else None,
        },
    }
    attempt = attempt.with_gates({"start": checks_of(answer), **verdict.gates})
    attempt = replace(attempt, started=started, figures=figures)
    if answer.get("failed"):
        raise StepFailed(attempt, answer)
    for gate, checks in verdict.gates.items():
        if message := failure_message(checks):
            raise StepFailed(attempt, {"msg": message, "checks": checks, "gate": gate})
    return replace(attempt, gated={"urls": answer["urls"], "quality": [attempt.exam] if attempt.exam else []})


def commit(run: Run, attempt: Attempt) -> Attempt:
    attempt, reference = gating.with_quality(attempt, run.arguments["results"]["quality"]), attempt.started["reference"]
    answer = run.switch(
        attempt, "commit", gates=attempt.row["gates"], points=attempt.figures["points"], reference=reference
    )
    if answer.get("failed"):
        raise StepFailed(attempt, answer)
    fleet = run.fleet(attempt)
    twins = _twins(attempt, fleet)
    is_wanted = any(each.host not in run.batch and each.outcome == Outcome.STAGED for each in twins)
    cache = {**attempt.cache, "give": is_wanted and not any(each.cache.get("is_fetched") for each in twins)}
    committed = Deployment(answer["id"], _release(attempt), (), reference=reference)
    attempt = replace(attempt, serving=answer["serving"], serving_id=answer["id"], committed=committed, cache=cache)
    return attempt.ends(policy.committed_outcome(attempt))


def restore(run: Run, attempt: Attempt) -> Attempt:
    attempt, error = gating.with_quality(attempt, run.arguments["results"]["quality"]), error_of(run)
    answer = run.switch(attempt, "restore", reason=error) if attempt.started.get("is_touched") else None
    attempt = attempt.ends(policy.restored_outcome(attempt, answer), error)
    if answer is None:
        return attempt
    attempt = attempt.with_gates({"restored": checks_of(answer)})
    attempt = attempt.noting(UNASKED) if answer.get("failed") and "checks" not in answer else attempt
    return replace(attempt, serving=answer.get("serving", "unknown"), serving_id=answer.get("id", attempt.serving_id))


def offer_cache(run: Run, attempt: Attempt) -> Attempt:
    is_whole = not checks_of(run.arguments["results"]["fetched"])
    is_fetched = bool(attempt.cache.get("give")) and is_whole and Path(attempt.cache["file"]).is_file()
    return replace(attempt, cache={**attempt.cache, "is_fetched": is_fetched})


def _announcement(attempt: Attempt) -> str:
    if attempt.staged["id"] == attempt.serving_id:
        return f"taking {attempt.serving} through its gates again"
    whose = "" if attempt.service == DEFAULT_SERVICE else f"{attempt.service} "
    return f"switching {whose}from {attempt.serving} to {attempt.staged['label']}"


def _twins(attempt: Attempt, fleet: Fleet) -> list[Attempt]:
    key = attempt.cache.get("key")
    return [each for each in fleet.values() if key and each.cache.get("key") == key]


def _release(attempt: Attempt) -> Release:
    if not attempt.release:
        raise Refusal("Nothing is staged on this host.", "Run the role's main task file, or prepare_rollback, first.")
    return attempt.release
