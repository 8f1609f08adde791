"""The arguments of the gates that judge a running release, and what is made of their results."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._base.bounded import abridged
from ...module_utils._base.checks import Check
from ...module_utils._gates.bench import request
from ...module_utils._gates.smoke import arguments
from ...module_utils._gates.smoke.reference import is_outdated
from ...module_utils._spec.deployment import Deployment
from ...module_utils._spec.release import Release
from ...module_utils._switch.jobs import Orders
from . import accuracy
from .attempt import Attempt, Command, Outcome
from .run import Run, checks_of

LIVE_GATES = ("smoke", "bench", "smoke again", "quality")


def orders(attempt: Attempt, release: Release, peers: Mapping[str, Deployment | None]) -> Orders:
    """For a switch, whose start runs the gates on the host. Only the quality gate is left to a task."""
    smoke = arguments.in_fleet(release, attempt.found.record, peers)
    return Orders(smoke, _baseline(attempt, release), attempt.row["gates"], may_commit=not attempt.exam)


def of_release(attempt: Attempt, release: Release, started: Mapping[str, Any]) -> dict[str, Any]:
    """What gates.yml runs. `started` has the replicas' `urls` and `gpus`."""
    smoke = arguments.in_fleet(release, attempt.found.record)
    bench = request.as_gate(release, started["urls"][0], started["gpus"][0], _baseline(attempt, release))
    return {"urls": started["urls"], "smoke": smoke, "bench": [bench], "again": bool(release.bench["concurrency"])}


def with_fresh_reference(run: Run, attempt: Attempt) -> Attempt:
    """Scores the serving release anew if its reference was taken on other texts."""
    current, found = attempt.before, attempt.found
    if not (current and is_outdated(current.reference) and found.urls) or found.silent or found.drift or run.check_mode:
        return attempt
    answer = run.call(
        "vllm_smoke", {**arguments.against(current.release, None), "url": found.urls[0], "brief": True}, 0
    )
    if (reference := answer.get("reference")) and not answer.get("failed"):
        answer = run.switch(attempt, "rescored", replaces=current.id, reference=reference)
    if answer.get("failed"):
        return attempt.noting(f"The release that serves could not be scored as a reference for drift. {answer['msg']}")
    seen = json.loads(attempt.seen)
    seen["services"][attempt.service]["record"]["current"]["reference"] = reference
    return replace(attempt, seen=json.dumps(seen))


def with_results(attempt: Attempt, results: Sequence[Mapping[str, Any]]) -> Attempt:
    """The gates run in order and stop at the first failure, so any result after that is an earlier run's."""
    if not attempt.gated:
        return attempt
    gates: dict[str, list[Check]] = {}
    points: list[dict[str, Any]] = []
    figures = dict(attempt.figures)
    for name, result in zip(LIVE_GATES if attempt.gated.get("quality") else LIVE_GATES[:-1], results):
        gates[name] = checks_of(result)
        figures.update(_scores(result))
        points += [point for each in result.get("results", []) for point in each.get("points", [])]
        if any(each["status"] == "fail" for each in gates[name]):
            break
    return replace(attempt.with_gates(gates), figures={**figures, "points": points})


def with_quality(attempt: Attempt, result: Mapping[str, Any]) -> Attempt:
    """Unless this switch has come to that gate, the result is an earlier one's."""
    if not attempt.gated.get("quality"):
        return attempt
    return replace(attempt.with_gates({"quality": checks_of(result)}), figures={**attempt.figures, **_scores(result)})


def _scores(result: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for each in result.get("results", []) for name, value in accuracy.figures_of(each).items()}


def of_live(attempt: Attempt, current: Deployment) -> dict[str, Any]:
    where = {"urls": attempt.found.urls, "gpus": [each.gpus for each in current.replicas]}
    return of_release(attempt, current.release, where)


def verified(run: Run, attempt: Attempt) -> Attempt:
    """The host keeps the outcome, also that of a verify which drift has failed before any gate."""
    reasons = attempt.notes
    if attempt.next:
        attempt = with_results(attempt, run.arguments["gates"])
        failed = ((gate, each) for gate, checks in attempt.gates.items() for each in checks if each["status"] == "fail")
        reasons = [f"{gate}, {each['name']}: {each['detail']}" for gate, each in failed]
        attempt = attempt.ends(Outcome.FAILED if reasons else Outcome.VERIFIED)
    if not attempt.serving_id or attempt.outcome not in (Outcome.FAILED, Outcome.VERIFIED):
        return attempt
    reason = abridged(" ".join(reasons), 500) if attempt.outcome == Outcome.FAILED else ""
    answer = run.switch(attempt, "verified", replaces=attempt.serving_id, reason=reason)
    return attempt.noting(f"The host could not note this outcome. {answer['msg']}") if answer.get("failed") else attempt


def _baseline(attempt: Attempt, release: Release) -> list[dict[str, Any]]:
    """The last points that this host measured for the model. Going back is never held up for being slower."""
    if attempt.command == Command.ROLLBACK or attempt.is_taking_back:
        return []
    same = (each for each in attempt.found.record.served if each.release.model.repo == release.model.repo)
    return next((each.points for each in same if each.points), [])
