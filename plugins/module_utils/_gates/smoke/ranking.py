"""The checks of a reranker."""

from __future__ import annotations

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import SEE_LOG
from . import threads
from .chat import BROKEN, Chat
from .passages import ANSWERS, FEWEST_RIGHT, QUESTIONS, count_right
from .reply import MALFORMED, extract

# Of the span between the lowest and the highest score, which may be logits or probabilities.
MOST_CHANGE = 0.1


def order(chat: Chat) -> Check:
    right = count_right(_scores(chat))
    detail = f"For {right} of {len(QUESTIONS)} questions, the passage that answers it comes first."
    return check("order", "pass", detail) if right >= FEWEST_RIGHT else check("order", "fail", detail, BROKEN)


def measure(chat: Chat) -> str:
    return " ".join(f"{score:.4g}" for row in _scores(chat) for score in row)


def compare(now: str, then: str) -> tuple[bool, str]:
    new, old = (list(map(float, each.split())) for each in (now, then))
    change = max(abs(a - b) for a, b in zip(new, old)) / (max(old) - min(old) or 1)
    return (
        change <= MOST_CHANGE,
        f"the scores move by up to {change:.1%} of their span, and may move by {MOST_CHANGE:.0%}",
    )


def _scores(chat: Chat) -> list[list[float]]:
    return threads.together(lambda question: _ranked(chat, question), QUESTIONS)


def _ranked(chat: Chat, question: str) -> list[float]:
    body = chat.post("/rerank", {"query": question, "documents": ANSWERS})
    try:
        found = {each["index"]: float(each["relevance_score"]) for each in body["results"]}
        scores = [found[number] for number in range(len(ANSWERS))]
    except (ValueError, OverflowError, *MALFORMED) as error:
        raise Refusal(f"The reply lacks a score for each passage: {extract(str(body))}.", SEE_LOG) from error
    if not all(abs(each) < 1e30 for each in scores):
        raise Refusal("A score is not a finite number.", BROKEN)
    return scores
