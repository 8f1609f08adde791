"""The `reasoning` check: the model thinks, answers, and the two arrive apart."""

from __future__ import annotations

from .._checks import Check, check
from .._errors import Refusal
from . import threads
from .chat import MISPARSED, Chat
from .reply import Reply, extract

QUESTION = "A crate holds 17 boxes of 23 nails, and 58 of the nails are bent. How many are straight? Think it through."


def run(chat: Chat) -> Check:
    plain, streamed = threads.together(lambda stream: _ask(chat, stream=stream), (False, True))
    detail = (
        f"{len(plain.reasoning)} characters of reasoning in `{plain.reasoning_field}`"
        f" ({len(streamed.reasoning)} when streamed), then {extract(plain.answer)}."
    )
    return {**check("reasoning", "pass", detail), "reasoning_chars": len(plain.reasoning)}


def _ask(chat: Chat, *, stream: bool) -> Reply:
    # Some models think only when told to, and each template has its own word for that.
    switches = {"thinking": True, "enable_thinking": True, **chat.plan.must_think}
    reply = chat.ask(QUESTION, stream=stream, chat_template_kwargs=switches)
    where = "streamed reply" if stream else "reply"
    if not reply.reasoning:
        raise Refusal(f"The {where} has no reasoning: {extract(reply.answer)}.", MISPARSED)
    if not reply.answer:
        raise Refusal(f"The {where} has reasoning and no content: {extract(reply.reasoning)}.", MISPARSED)
    return reply
