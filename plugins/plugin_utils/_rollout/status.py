"""A host's row of the report, from what it was found to do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._spec.deployment import label
from ...module_utils._spec.observed import Service
from .._desired.plan import OLD_UNITS
from . import policy, splits
from .attempt import Attempt, Fleet


def row(attempt: Attempt, fleet: Fleet) -> Attempt:
    service, split = attempt.found, splits.of(attempt, fleet)
    told = {*service.drift, *service.overrides, *service.silent, OLD_UNITS}
    notes = [
        *(f"drift: {each}" for each in service.drift),
        *(each for each in service.silent if each not in service.drift),
        *untouched(service),
        *(f"differs: {each}" for each in attempt.plan.reasons if each not in told),
        *([split.text] if split else []),
        *_history(service),
        *([f"locked by {attempt.observed.locked_by}"] if attempt.observed.locked_by else []),
    ]
    outcome = policy.status_outcome(attempt, is_split=bool(split and split.is_one_model))
    return replace(attempt.ends(outcome, *notes), gates=attempt.before.gates if attempt.before else {})


def drift(service: Service) -> list[str]:
    return [f"drift: {each}" for each in (*service.drift, *service.overrides)]


def untouched(service: Service) -> list[str]:
    """What a pivot leaves as it is."""
    renew = f"{OLD_UNITS}. A pivot with -e vllm_service_renew_units=true replaces them, through the gates."
    return [*(f"drift: {each}" for each in service.overrides), *([renew] if service.has_old_units else [])]


def _history(service: Service) -> Iterator[str]:
    known = service.record
    if current := known.current:
        model, engine = current.release.model, current.release.engine
        build = f"vLLM {engine['version']} from {engine['source']}"
        yield f"since {current.since}: {model.repo} at {model.commit[:12]}, on {build}"
    if service.asleep:
        yield f"on standby: {service.asleep}"
    if whole := [each for each in known.history if each.id not in service.gone]:
        yield f"earlier releases: {', '.join(map(label, whole))}"
    if lost := len(known.history) - len(whole):
        yield f"weights or engine are gone for {lost} of the releases that it has served"
    yield from (each.text for each in service.setbacks)
