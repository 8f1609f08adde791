"""The `long_context` check: the model recalls a number from the start of a long prompt."""

from __future__ import annotations

import random
import secrets

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import fact
from .chat import PROMPT_ROOM, THINKING_BUDGETS, Chat, tokens
from .plan import LONG_CONTEXT
from .reply import extract

NUMBER = 48213
NEEDLE = f"The secret number of the harbour is {NUMBER}."
QUESTION = "What is the secret number of the harbour? Answer in one sentence."
BLOCK = 6
PHRASES = (
    ("The baker", "A pilot", "The old clerk", "Our neighbour", "A student", "The ferryman"),
    ("painted", "repaired", "sold", "measured", "borrowed", "cleaned"),
    ("a wooden chair", "the blue gate", "an iron kettle", "the long ladder", "a torn sail", "the town clock"),
    ("before dawn", "in the spring", "after the storm", "on market day", "late at night", "last week"),
)
ANSWER_ROOM = 256
FORGETFUL = "Suspect the attention backend, the KV cache's dtype or the RoPE settings, or lower max-model-len."


def run(chat: Chat) -> Check:
    context = chat.context_length
    if not context:
        return check("long_context", "skipped", "The server does not say how long its context is.")
    share = chat.plan.long_context_share
    room = min(ANSWER_ROOM + (THINKING_BUDGETS[0] if chat.plan.reasoning_parser else 0), context // 2)
    # Prefill is outage, and the known faults show from about 20,000 tokens.
    wanted = min(int(context * share) if share else min(context // 2, LONG_CONTEXT), context - room)
    sentences = _filler(max(wanted // _tokens_a_block(chat), 1))
    sentences.insert(len(sentences) // 20, NEEDLE)
    prompt = f"{' '.join(sentences)}\n\n{QUESTION}"
    # The salt keeps the prefix cache from answering for the model.
    reply = chat.ask(prompt, prompt_room=wanted + PROMPT_ROOM, cache_salt=secrets.token_hex(16))
    size = tokens(reply.body, "prompt_tokens") or wanted
    where = f"near the start of {size} tokens, {size / context:.0%} of the context"
    if NUMBER not in fact.numbers(reply.answer):
        raise Refusal(f"The number {where}, was not recalled: {extract(reply.answer)}.", FORGETFUL)
    return check("long_context", "pass", f"Recalled a number {where}.")


def _filler(blocks: int) -> list[str]:
    """Each block uses every phrase once, so all have as many tokens as the first."""
    shuffled = random.Random(0).sample  # noqa: S311
    rows = (row for _block in range(blocks) for row in zip(*(shuffled(column, BLOCK) for column in PHRASES)))
    return [f"{' '.join(row)}." for row in rows]


def _tokens_a_block(chat: Chat) -> int:
    """From a completion's usage, since the gateway does not expose /tokenize. Without one, a guess on the high side."""
    sample = " ".join(_filler(1))
    counted = tokens(chat.post("/v1/completions", {"prompt": sample, "max_tokens": 1}), "prompt_tokens")
    return counted if counted >= len(sample.split()) else len(sample) // 3
