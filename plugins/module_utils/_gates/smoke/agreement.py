"""The `drift` check of a model that generates nothing: whether its results agree with those of a good release."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any, Protocol

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._spec.workload import Workload
from . import embedding, ranking, speech
from .chat import BROKEN, Chat
from .drift import IF_INTENDED
from .reference import EDITION, NOT_A_REFERENCE


class Form(Protocol):
    def measure(self, chat: Chat) -> str: ...

    def compare(self, now: str, then: str) -> tuple[bool, str]:
        """Whether they agree, and what was seen."""


FORMS: dict[Workload, Form] = {Workload.EMBED: embedding, Workload.SCORE: ranking, Workload.TRANSCRIBE: speech}


class Agreement:
    """The check, which keeps what it measured as a reference for later ones."""

    def __init__(self) -> None:
        self.reference: dict[str, Any] | None = None

    def __call__(self, chat: Chat) -> Check:
        workload, given = chat.plan.workload, chat.plan.reference or {}
        form = FORMS[workload]
        self.reference = {"texts": EDITION, "workload": workload.value, "results": (now := form.measure(chat))}
        if given.get("workload") != workload.value:
            detail = "There is no reference for these weights to compare its results with."
            return check("drift", "skipped", detail, "A release that is committed becomes the reference.")
        source = given.get("source") or "the reference"
        # What is stored by clients stems from the first release too, so small steps must not add up.
        first = {
            key: given.get(key) or fallback
            for key, fallback in (("baseline", given.get("results")), ("baseline_source", source))
        }
        self.reference.update(first)
        agrees, seen = _compared(form, now, given, "results")
        if agrees and not given.get("is_own") and not (since := _compared(form, now, first, "baseline"))[0]:
            (agrees, seen), source = since, first["baseline_source"]
        detail = f"Against {source}, {seen}."
        return check("drift", "pass", detail) if agrees else check("drift", "fail", detail, f"{BROKEN} {IF_INTENDED}")


def _compared(form: Form, now: str, given: Mapping[str, Any], key: str) -> tuple[bool, str]:
    try:
        return form.compare(now, given[key])
    except (LookupError, ValueError, TypeError, AttributeError, struct.error) as error:
        raise Refusal(*NOT_A_REFERENCE) from error
