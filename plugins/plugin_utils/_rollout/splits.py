"""Finds hosts that are of one kind and have the same variables, and yet serve different things."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ...module_utils._spec.release import Release
from .._desired import kin
from .._desired.written import SPECULATIVE
from .attempt import Attempt, Fleet


class Split(NamedTuple):
    text: str
    # Otherwise it may well be meant: a pivot with --limit is how some hosts get a model of their own.
    is_one_model: bool


def of(attempt: Attempt, fleet: Fleet) -> Split | None:
    if not attempt.before:
        return None
    own = attempt.before.release
    hosts_of: dict[tuple[str, str], list[str]] = {}
    for host, each in fleet.items():
        if each.before and _family(each) == _family(attempt):
            hosts_of.setdefault((each.before.release.name, _described(each.before.release)), []).append(host)
    if len(hosts_of) < 2:
        return None
    sides = "; ".join(f"{', '.join(hosts)} with {text}" for (_name, text), hosts in hosts_of.items())
    return Split(f"the fleet is split: {sides}", sum(name == own.name for name, _text in hosts_of) > 1)


def _family(attempt: Attempt) -> Hashable:
    return kin.kind(attempt.observed), str([attempt.wants[name] for name in ("asked", "shape", "group", "gpus")])


def _described(release: Release) -> str:
    speculation = " and speculation" if SPECULATIVE in release.serve else ""
    return (
        f"{release.name} {release.layout}{speculation} at {release.model.commit[:12]},"
        f" on the engine {release.engine['id']}"
    )
