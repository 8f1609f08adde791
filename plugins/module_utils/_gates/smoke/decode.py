"""The `decode` check: a model must think as well of its own words when it reads them as it did when it wrote them.

Reading a prompt meets neither the decoding kernels, nor what they leave in the KV cache, nor speculation.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import SEE_LOG, Rejected
from . import prompt_scores, threads
from .chat import Chat, tokens
from .loss import Loss
from .reply import MALFORMED, extract
from .texts import TEXTS

# Of different lengths, so that some continuations cross from one block of the KV cache into the next.
PROMPTS = tuple(text[: len(text) * (number + 2) // 10].rsplit(" ", 1)[0] for number, text in enumerate(TEXTS[4:12]))
TOKENS = 32
FEWEST_TOKENS = 4
# docs/smoke.md has the evidence. There are few texts, so one may be far off by chance, but not most of them.
LIMIT, ERRORS = 0.15, 2
REMEDY = "Suspect the KV cache's type, the attention backend or the speculation, or pivot with another engine build."


@dataclass(frozen=True)
class Continuation:
    whole: str | list[int]  # with its prompt. Text could be cut into other tokens, so ids are better.
    begins: int
    tokens: list[str]
    scores: list[float]


def run(chat: Chat) -> Check:
    try:
        written = threads.together(lambda prompt: _generate(chat, prompt), PROMPTS)
        gaps = _gaps(chat, written, 0)
        if prompt_scores.drafts_in_graphs(chat.plan) and gaps and _loss(gaps).exceeds(LIMIT, ERRORS):
            if length := prompt_scores.length_past_graphs(chat):
                gaps = _gaps(chat, written, length)
            elif prompt_scores.may_have_old_runner(chat):
                return prompt_scores.may_be_spoiled("decode")
    except Rejected as error:
        return prompt_scores.unless_broken("decode", error)
    if len(gaps) < len(PROMPTS) / 2:
        return check("decode", "skipped", f"Only {len(gaps)} of {len(PROMPTS)} continuations could be compared.")
    loss = _loss(gaps)
    detail = f"Read as a prompt, {sum(map(len, gaps))} generated tokens lose {loss}, and the limit is {LIMIT:g}."
    result = check("decode", "fail", detail, REMEDY) if loss.exceeds(LIMIT, ERRORS) else check("decode", "pass", detail)
    return {**result, "loss": round(loss.mean, 4), "loss_error": round(loss.error, 4)}


def _loss(gaps: list[list[float]]) -> Loss:
    return Loss.over(list(map(fmean, gaps)))


def _generate(chat: Chat, prompt: str) -> Continuation:
    request = {"prompt": prompt, "logprobs": 1, "max_tokens": TOKENS, "return_token_ids": True}
    body = chat.post("/v1/completions", {**prompt_scores.GREEDY, **request})
    try:
        choice = body["choices"][0]
        scores = list(map(float, choice["logprobs"]["token_logprobs"]))
        whole: Any = prompt + choice["text"]
        if choice.get("prompt_token_ids") and choice.get("token_ids"):
            whole = [int(each) for each in (*choice["prompt_token_ids"], *choice["token_ids"])]
        found = Continuation(whole, tokens(body, "prompt_tokens"), list(choice["logprobs"]["tokens"]), scores[:TOKENS])
    except (ValueError, OverflowError, *MALFORMED) as error:
        raise Refusal(f"The reply has no log-probabilities: {extract(str(body))}.", SEE_LOG) from error
    prompt_scores.require_finite(scores)
    return found


def _gaps(chat: Chat, written: list[Continuation], length: int) -> list[list[float]]:
    found = threads.together(lambda each: _gaps_of(chat, each, length), written)
    return [each for each in found if len(each) >= FEWEST_TOKENS]


def _gaps_of(chat: Chat, written: Continuation, length: int) -> list[float]:
    """Each token's loss, against its own score in decoding or against the token that should have come instead.

    A draft that is wrongly accepted has the same low score both times, so only the second shows it.
    """
    count = written.begins + len(written.scores)
    read = prompt_scores.read(chat, prompt_scores.padded(written.whole, length - count))[written.begins - 1 :]
    pairs = zip(written.tokens, written.scores, read)
    same = takewhile(lambda each: isinstance(written.whole, list) or each[0] == each[2].text, pairs)
    return [max(score, token.best) - token.score for _text, score, token in same]
