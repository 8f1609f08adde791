"""A host's row of the report, from what it was found to do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._spec.deployment import label
from ...module_utils._spec.observed import Service
from .._desired.plan import OLD_UNITS
from . import policy
from .attempt import Attempt


def row(attempt: Attempt) -> Attempt:
    service = attempt.found
    told = {*service.drift, *service.overrides, *service.silent, OLD_UNITS}
    notes = [
        *(f"drift: {each}" for each in service.drift),
        *(each for each in service.silent if each not in service.drift),
        *untouched(service),
        *(f"differs: {each}" for each in attempt.plan.reasons if each not in told),
        *_history(service),
        *([f"locked by {attempt.observed.locked_by}"] if attempt.observed.locked_by else []),
    ]
    return replace(
        attempt.ends(policy.status_outcome(attempt), *notes), gates=attempt.before.gates if attempt.before else {}
    )


def drift(service: Service) -> list[str]:
    return [f"drift: {each}" for each in (*service.drift, *service.overrides)]


def untouched(service: Service) -> list[str]:
    """What a pivot leaves as it is."""
    renew = f"{OLD_UNITS}. A pivot with -e vllm_service_renew_units=true replaces them, through the gates."
    return [*(f"drift: {each}" for each in service.overrides), *([renew] if service.has_old_units else [])]


def _history(service: Service) -> Iterator[str]:
    known = service.record
    current, undone = known.current, known.last_rollback
    if current:
        model, engine = current.release.model, current.release.engine
        build = f"vLLM {engine['version']} from {engine['source']}"
        yield f"since {current.since}: {model.repo} at {model.commit[:12]}, on {build}"
    if whole := [each for each in known.history if each.id not in service.gone]:
        yield f"earlier releases: {', '.join(map(label, whole))}"
    if lost := len(known.history) - len(whole):
        yield f"weights or engine are gone for {lost} of the releases that it has served"
    if undone and (not current or undone["time"] >= str(current.since)):
        failure = f" THAT FAILED: {undone['failure']}" if undone.get("failure") else ""
        yield f"rolled back from {undone['candidate'] or 'a switch'} at {undone['time']}: {undone['reason']}{failure}"
