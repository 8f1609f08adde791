"""The `fact` check: a question that every model can answer."""

from __future__ import annotations

import re

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from .chat import BROKEN, Chat
from .reply import extract

QUESTION = "What is the capital of {}? Answer in one sentence"
CAPITALS = {
    "France": "Paris",
    "Japan": "Tokyo",
    "Italy": "Rome",
    "Germany": "Berlin",
    "Spain": "Madrid",
    "Russia": "Moscow",
    "Egypt": "Cairo",
    "Greece": "Athens",
}


def run(chat: Chat, *, stream: bool = False) -> Check:
    answer = chat.ask(QUESTION.format("France"), stream=stream).answer
    if not is_right(answer, "France"):
        mistake = "names other capitals beside Paris" if names(answer, "Paris") else "does not name Paris"
        raise Refusal(f"The {'streamed ' if stream else ''}answer {mistake}: {extract(answer)}.", BROKEN)
    return check("fact", "pass", extract(answer))


def is_right(answer: str, country: str) -> bool:
    """One other city may come up in passing, but a list of capitals would fit every question."""
    named = sum(names(answer, capital) for capital in CAPITALS.values())
    return names(answer, CAPITALS[country]) and named <= 2 and not is_crossed(answer, country)


def is_crossed(answer: str, country: str) -> bool:
    """Whether it holds the answer to the question about another country."""
    return any(names(answer, other) and names(answer, CAPITALS[other]) for other in CAPITALS if other != country)


def names(answer: str, word: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){word}(?![a-z0-9])", answer, re.IGNORECASE))


def numbers(answer: str) -> list[float]:
    """Each one whole, so that 1,333 and 333.5 are not taken for 333."""
    found = re.findall(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?", answer)
    return [float(number.replace(",", "")) for number in found]
