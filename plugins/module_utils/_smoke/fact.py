"""The `fact` check: a question that every model can answer."""

from __future__ import annotations

import re

from .._checks import Check, check
from .._errors import Refusal
from .chat import BROKEN, Chat
from .reply import extract

QUESTION = "What is the capital of {}? Answer in one sentence"


def run(chat: Chat, *, stream: bool = False) -> Check:
    answer = chat.ask(QUESTION.format("France"), stream=stream).answer
    if not names(answer, "Paris"):
        raise Refusal(f"The {'streamed ' if stream else ''}answer does not name Paris: {extract(answer)}.", BROKEN)
    return check("fact", "pass", extract(answer))


def names(answer: str, word: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){word}(?![a-z0-9])", answer, re.IGNORECASE))
