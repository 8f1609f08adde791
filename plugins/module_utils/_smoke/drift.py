"""The `drift` check: how far the log-probabilities of fixed texts have moved since a release that was good."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from .. import _files
from .._checks import Check, check
from .._endpoint import SEE_LOG, Rejected
from .._errors import Refusal
from .chat import BROKEN, Chat
from .plan import Plan
from .reply import MALFORMED, extract
from .texts import TEXTS

# docs/smoke.md has the evidence.
LIMIT = 0.1
NOISY_LIMIT = 0.5
SIGNS_OF_NOISE = ("quantization_config", "num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts")
EDITION = _files.fingerprint(TEXTS)[:12]
IF_INTENDED = "If the change is intended, pivot once with new_reference in the smoke settings."

Scores = list[list[float]]


class Drift:
    """The check, which keeps what it measured as a reference for later ones."""

    def __init__(self) -> None:
        self.measured: dict[str, Any] | None = None

    def __call__(self, chat: Chat) -> Check:
        try:
            scores = [_score(chat, text) for text in TEXTS]
        except Rejected as error:
            # vLLM also answers 400 when it cannot write a NaN as JSON.
            if error.status not in (400, 404, 501) or "JSON compliant" in error.cause:
                raise
            return check("drift", "skipped", f"The server will not score a prompt. {error.cause}")
        is_noisy = _is_noisy(chat.plan)
        # As text, since Ansible handles a record value by value, many times in a run.
        written = [" ".join(f"{score:.3f}" for score in text) for text in scores]
        self.measured = {"texts": EDITION, "noisy": is_noisy, "logprobs": written}
        reference = chat.plan.reference
        if not reference or reference["texts"] != EDITION:
            detail = f"Scored {sum(map(len, scores))} tokens, with no reference for these weights to compare them with."
            return check("drift", "skipped", detail, "A release that is committed becomes the reference.")
        return _compare(scores, reference, chat.plan.drift_limit, is_noisy or bool(reference.get("noisy")))


def scores_in(reference: Mapping[str, Any]) -> Scores:
    with contextlib.suppress(ValueError, *MALFORMED):
        scores = [[float(word) for word in text.split()] for text in reference["logprobs"]]
        if reference["texts"] and scores and all(math.isfinite(score) for text in scores for score in text):
            return scores
    raise Refusal("The reference is not one that vllm_smoke returned.", "Pass an earlier result's reference whole.")


def distance(scores: Scores, earlier: Scores) -> float:
    """The mean absolute change of a token's log-probability, in nats."""
    return fmean(abs(now - then) for text, old in zip(scores, earlier) for now, then in zip(text, old))


def _compare(scores: Scores, reference: Mapping[str, Any], set_limit: float | None, is_noisy: bool) -> Check:
    earlier, source = scores_in(reference), reference.get("source") or "the reference"
    counts, old_counts = (list(map(len, each)) for each in (scores, earlier))
    if counts != old_counts:
        cause = f"The tokenizer has changed: it cuts the texts into {counts} tokens, and for {source} {old_counts}."
        raise Refusal(cause, f"Suspect the engine's version of transformers. {IF_INTENDED}")
    drift = distance(scores, earlier)
    limit = set_limit or (NOISY_LIMIT if is_noisy else LIMIT)
    detail = f"Log-probabilities differ from {source} by {drift:.3f} a token, and the limit is {limit:g}."
    if drift > limit:
        result = check("drift", "fail", detail, f"{BROKEN} {IF_INTENDED}")
    elif drift > (set_limit or LIMIT):
        result = check("drift", "warn", detail, "In a quantized or MoE model this may be noise. Set drift_limit.")
    else:
        result = check("drift", "pass", detail)
    return {**result, "drift": round(drift, 4)}


def _score(chat: Chat, text: str) -> list[float]:
    request = {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
    body = chat.post("/v1/completions", request)
    try:
        # Nothing predicts the first token, and the last was generated.
        scores = [float(score) for score in body["choices"][0]["logprobs"]["token_logprobs"][1:-1]]
    except (ValueError, *MALFORMED):
        scores = []
    if not scores:
        raise Refusal(f"The reply has no log-probabilities of its prompt: {extract(str(body))}.", SEE_LOG)
    if not all(map(math.isfinite, scores)):
        raise Refusal("The log-probabilities are not finite numbers.", BROKEN)
    return scores


def _is_noisy(plan: Plan) -> bool:
    """Quantization and the choice of experts are steps, which turn a change in rounding into a large one."""
    if plan.option("quantization") or plan.option("kv-cache-dtype") not in (None, "auto", "bfloat16", "float16"):
        return True
    if not plan.weights:
        return False
    with contextlib.suppress(OSError, ValueError, AttributeError):
        config = json.loads(Path(plan.weights, "config.json").read_bytes())
        if any(part.get(key) for part in (config, config.get("text_config") or {}) for key in SIGNS_OF_NOISE):
            return True
    return Path(plan.weights, "hf_quant_config.json").exists()
