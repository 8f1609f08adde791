"""A sweep's layouts: each starts as a switch that is never committed, and then the host's release is put back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._base.checks import failure_message
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench import request
from ...module_utils._gates.smoke import arguments
from ...module_utils._switch.jobs import SWEEP_ENDED
from .._desired.spec import ServiceSpec
from . import observing, staging
from .attempt import Attempt, Outcome
from .run import Run, StepFailed, checks_of, error_of


def leave_service(run: Run, attempt: Attempt) -> Attempt:
    return replace(observing.with_this_plays_wants(run, attempt), outcome=Outcome.LOST, serving="unknown", next="")


def start_trial(run: Run, attempt: Attempt) -> Attempt:
    """The trial has a `spec`, the `engine`, its `model` and `weights` checks, and the bench's `points`."""
    trial = run.arguments["trial"]
    if message := failure_message([*checks_of(trial["weights"]), *checks_of(trial["model"])]):
        raise Refusal(message)
    if "argv" not in trial["model"]:
        raise Refusal(trial["model"]["msg"])
    spec = ServiceSpec.from_json(trial["spec"])
    release = staging.release_of(run, replace(attempt, spec=spec), {"engine": trial, "model": trial["model"]})
    if (answer := run.switch(attempt, "start", release=release)).get("failed"):
        raise StepFailed(attempt, answer)
    fixes, urls = answer["fixes"], answer["urls"]
    whole_host = {"replicas": urls[1:], "gpu_indexes": [index for each in answer["gpus"] for index in each]}
    # With the points, the fixes outlive a run that is interrupted.
    common = {**request.about(release, urls[0], []), **whole_host, "labels": {"fixes": fixes} if fixes else {}}
    smoke = arguments.in_fleet(release, attempt.found.record)
    gated = {"urls": urls, "smoke": smoke, "bench": [{**common, **point} for point in trial["points"]], "again": False}
    gates = {"model": trial["model"], "weights": trial["weights"], "start": answer}
    noted = {"label": trial["label"], "fixes": fixes, "warnings": warnings_in(gates)}
    return replace(attempt, gated=gated, trials=[*attempt.trials, noted])


def trial_passed(run: Run, attempt: Attempt) -> Attempt:
    *earlier, own = attempt.trials
    warnings = warnings_in(dict(zip(("smoke", "bench"), run.arguments["gates"])))
    return replace(attempt, trials=[*earlier, {**own, "warnings": [*own["warnings"], *warnings]}])


def warnings_in(results: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """From what each gate's task has registered."""
    found = ((gate, each) for gate, result in results.items() for each in checks_of(result))
    return list(
        dict.fromkeys(f"{gate}, {each['name']}: {each['detail']}" for gate, each in found if each["status"] == "warn")
    )


def trial_failed(run: Run, attempt: Attempt) -> Attempt:
    label, diagnosis = (
        (run.arguments["trial"] or {}).get("label", "all"),
        run.arguments["failure"]["result"].get("diagnosis"),
    )
    return replace(
        attempt, failures=[*attempt.failures, {"label": label, "reason": error_of(run), "diagnosis": diagnosis}]
    )


def put_back(run: Run, attempt: Attempt) -> Attempt:
    answer = run.switch(attempt, "restore", reason=SWEEP_ENDED)
    attempt = replace(attempt, serving=answer.get("serving", "unknown"), gates={"restored": checks_of(answer)})
    return attempt.ends(Outcome.ROLLBACK_FAILED if answer.get("failed") else Outcome.SWEPT)
