"""The `reasoning` check: the model thinks, answers rightly, and the two arrive apart."""

from __future__ import annotations

import re
from functools import partial

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import Rejected
from . import fact, thinking, threads
from .chat import BROKEN, MISPARSED, PROMPT_ROOM, Chat
from .reply import Reply, extract

QUESTION = "A crate holds 17 boxes of 23 nails, and 58 of the nails are bent. How many are straight? Think it through."
STRAIGHT = 333
IN_WORDS = re.compile(r"three hundred (and )?thirty.three", re.IGNORECASE)
# The product, its parts and a percentage's base, which a right answer may mention after its result.
WORKING = (391, 340, 230, 161, 460, 100)
# How a server says that it does not take a field of the request.
NOT_TAKEN = (400, 422)


def run(chat: Chat) -> Check:
    way, (plain, streamed) = _thinking_replies(chat)
    _require_right(plain, stream=False)
    _require_right(streamed, stream=True)
    detail = (
        f"With {way.name}, {len(plain.reasoning)} characters of reasoning in `{plain.reasoning_field}`"
        f" ({len(streamed.reasoning)} when streamed), then {extract(plain.answer)}."
    )
    return {**check("reasoning", "pass", detail), "reasoning_chars": len(plain.reasoning)}


def _thinking_replies(chat: Chat) -> tuple[thinking.Way, list[Reply]]:
    """By the first way that makes the model think. A fault in one of its two replies is no reason to try another."""
    ways = thinking.ways(chat.plan)
    refused: list[Rejected] = []
    answers: list[str] = []
    for way in ways:
        try:
            replies = threads.together(partial(_ask, chat, way), (False, True))
        except Rejected as error:
            if error.status not in NOT_TAKEN:
                raise
            refused.append(error)
            continue
        if any(reply.reasoning for reply in replies):
            return way, replies
        answers.append(replies[0].answer)
    if not answers:
        raise refused[0]
    tried = ", ".join(way.name for way in ways)
    raise Refusal(f"The reply has no reasoning: {extract(answers[0])}. It was asked with {tried}.", MISPARSED)


def _ask(chat: Chat, way: thinking.Way, stream: bool) -> Reply:
    return chat.finish({**way.request(QUESTION), "stream": stream}, prompt_room=PROMPT_ROOM + way.prompt_room)


def _require_right(reply: Reply, *, stream: bool) -> None:
    where = "streamed reply" if stream else "reply"
    if not reply.reasoning:
        raise Refusal(f"The {where} has no reasoning: {extract(reply.answer)}.", MISPARSED)
    if not reply.answer:
        raise Refusal(f"The {where} has reasoning and no content: {extract(reply.reasoning)}.", MISPARSED)
    if not _is_right(reply.answer):
        raise Refusal(f"The {where} does not arrive at {STRAIGHT}: {extract(reply.answer)}.", BROKEN)


def _is_right(answer: str) -> bool:
    """The last number that could be the result counts, so neither a right step nor a list of guesses will do."""
    found = fact.numbers(IN_WORDS.sub(str(STRAIGHT), answer))
    results = [number for number in found if number >= 100 and number not in WORKING]
    return results[-1:] == [STRAIGHT]
