"""Has a server score a text, in a way that a drafter cannot spoil if need be.

vLLM's old model runner, the default before 0.29, drafts before it scores a prompt. The draft can overwrite the output
of a CUDA graph, so the scores are wrong for every prompt that is short enough to run in one.
"""

from __future__ import annotations

import contextlib
import math
import re

from ..._base.errors import Refusal
from ..._spec import options
from ..endpoint import SEE_LOG
from .chat import BROKEN, Chat
from .plan import Plan
from .reply import MALFORMED, extract

LARGEST_DEFAULT_GRAPH = 1024
NEW_RUNNER = (0, 29)
FILLER = " and"  # one token in any vocabulary, which does not merge with the end of a text
SPARE_TOKENS = 16


def score(chat: Chat, text: str) -> list[float]:
    request = {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
    body = chat.post("/v1/completions", request)
    try:
        # Nothing predicts the first token, and the last was generated.
        scores = [float(score) for score in body["choices"][0]["logprobs"]["token_logprobs"][1:-1]]
    except (ValueError, OverflowError, *MALFORMED):
        scores = []
    if not scores:
        raise Refusal(f"The reply has no log-probabilities of its prompt: {extract(str(body))}.", SEE_LOG)
    if not all(map(math.isfinite, scores)):
        raise Refusal("The log-probabilities are not finite numbers.", BROKEN)
    return scores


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
    return score(chat, text + FILLER * (length - count))[:count]


def may_have_old_runner(chat: Chat) -> bool:
    with contextlib.suppress(Refusal):
        written = str(chat.endpoint.json("/version", chat.deadline).get("version"))
        if found := re.match(r"(\d{1,4})\.(\d{1,4})", written):
            return (int(found[1]), int(found[2])) < NEW_RUNNER
    return True
