"""Has a server score a text, in a way that a drafter cannot spoil if need be.

vLLM's old model runner, the default before 0.29, drafts before it scores a prompt. The draft can overwrite the output
of a CUDA graph, so the scores are wrong for every prompt that is short enough to run in one.
"""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._spec import options
from ..endpoint import SEE_LOG, Rejected
from .chat import BROKEN, Chat
from .plan import Plan
from .reply import MALFORMED, extract

LARGEST_DEFAULT_GRAPH = 1024
NEW_RUNNER = (0, 29)
FILLER = " and"  # one token in any vocabulary, which does not merge with the end of a text
SPARE_TOKENS = 16
# A model's own generation config may set a penalty, under which the likeliest token would not be the one that comes.
GREEDY = {"temperature": 0, "repetition_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}


class Token(NamedTuple):
    text: str
    score: float
    best: float  # the score of the likeliest token in its place


def read(chat: Chat, prompt: str | list[int], model: str = "") -> list[Token]:
    request = {"model": model or chat.endpoint.model, "prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": 1}
    body = chat.post("/v1/completions", {**GREEDY, **request})
    try:
        given = body["choices"][0]["logprobs"]
        columns = (given.get(name) or repeat(None) for name in ("tokens", "top_logprobs"))
        # Nothing predicts the first token, and the last was generated.
        rows = list(zip(given["token_logprobs"], *columns))[1:-1]
        found = [Token(text, float(own), max(map(float, [own, *(top or {}).values()]))) for own, text, top in rows]
    except (ValueError, OverflowError, *MALFORMED):
        found = []
    if not found:
        raise Refusal(f"The reply has no log-probabilities of its prompt: {extract(str(body))}.", SEE_LOG)
    require_finite(number for each in found for number in (each.score, each.best))
    return found


def score(chat: Chat, text: str | list[int]) -> list[float]:
    return [each.score for each in read(chat, text)]


def require_finite(scores: Iterable[float]) -> None:
    # Far beyond -9999, which vLLM gives a token that cannot occur, and short of what would overflow in a sum.
    if not all(abs(each) < 1e9 for each in scores):
        raise Refusal("The log-probabilities are not finite numbers.", BROKEN)


def unless_broken(name: str, error: Rejected) -> Check:
    """vLLM also answers 400 when it cannot write a NaN as JSON."""
    if error.status not in (400, 404, 501) or "JSON compliant" in error.cause:
        raise error
    return check(name, "skipped", f"The server will not score a text. {error.cause}")


def may_be_spoiled(name: str) -> Check:
    detail = "The scores are off, but this engine's drafter can spoil a short prompt's, and it takes no long one."
    return check(name, "warn", detail, "Use vLLM 0.29 or newer, or speculative=false.")


def drafts_in_graphs(plan: Plan) -> bool:
    is_drafted = bool(plan.speculation) and plan.speculation.get("method") not in options.LOOKUP_METHODS
    return is_drafted and not options.is_on(plan.option("enforce-eager"))


def length_past_graphs(chat: Chat) -> int | None:
    """Of a prompt that no CUDA graph takes. None if the context or a batch has no room for one."""
    compilation = chat.plan.json_option("compilation-config")
    written = [
        chat.plan.option("max-cudagraph-capture-size"),
        chat.plan.option("cudagraph-capture-sizes"),
        compilation.get("max_cudagraph_capture_size"),
        compilation.get("cudagraph_capture_sizes"),
    ]
    length = max(map(int, re.findall(r"\d{1,6}", str(written))), default=LARGEST_DEFAULT_GRAPH) + SPARE_TOKENS
    batch = str(chat.plan.option("max-num-batched-tokens"))
    room = min(chat.context_length or math.inf, int(batch) if re.fullmatch(r"\d{1,9}", batch) else math.inf)
    return length if length + SPARE_TOKENS <= room else None


def score_padded(chat: Chat, text: str, count: int, length: int) -> list[float]:
    """The text's own `count` scores, which nothing that comes after it can change."""
    return score(chat, padded(text, length - count))[:count]


def padded(prompt: str | list[int], count: int) -> str | list[int]:
    return prompt + FILLER * count if isinstance(prompt, str) else prompt + prompt[-1:] * count


def may_have_old_runner(chat: Chat) -> bool:
    with contextlib.suppress(Refusal):
        written = str(chat.endpoint.json("/version", chat.deadline).get("version"))
        if found := re.match(r"(\d{1,4})\.(\d{1,4})", written):
            return (int(found[1]), int(found[2])) < NEW_RUNNER
    return True
