"""The `drift` check: how far the log-probabilities of fixed texts have moved since a release that was good."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from ..._base import bounded, fs
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import Rejected
from . import prompt_scores
from .chat import BROKEN, Chat
from .plan import Plan
from .reply import MALFORMED
from .texts import TEXTS

# docs/smoke.md has the evidence.
LIMIT = 0.1
NOISY_LIMIT = 0.5
# A text's mean log-probability. A healthy model's is near -2 or -3, and scores that a drafter spoiled are far below.
IMPLAUSIBLE = -5
SIGNS_OF_NOISE = ("quantization_config", "num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts")
EDITION = fs.fingerprint(TEXTS)[:12]
MAY_BE_SPOILED = (
    "The scores are off, but this engine's drafter can spoil those of a short prompt, and the server takes no long one."
)
IF_INTENDED = "If the change is intended, pivot once with new_reference in the smoke settings."

Scores = list[list[float]]


class Drift:
    """The check, which keeps what it measured as a reference for later ones."""

    def __init__(self) -> None:
        self.measured: dict[str, Any] | None = None

    def __call__(self, chat: Chat) -> Check:
        given = chat.plan.reference
        reference = given if given and given["texts"] == EDITION else None
        try:
            scores = [prompt_scores.score(chat, text) for text in TEXTS]
            if prompt_scores.drafts_in_graphs(chat.plan) and _are_suspect(scores, reference, chat.plan.drift_limit):
                if length := prompt_scores.length_past_graphs(chat):
                    scores = [
                        prompt_scores.score_padded(chat, text, len(plain), length) for text, plain in zip(TEXTS, scores)
                    ]
                elif prompt_scores.may_have_old_runner(chat):
                    return check("drift", "warn", MAY_BE_SPOILED, "Use vLLM 0.29 or newer, or speculative=false.")
        except Rejected as error:
            # vLLM also answers 400 when it cannot write a NaN as JSON.
            if error.status not in (400, 404, 501) or "JSON compliant" in error.cause:
                raise
            return check("drift", "skipped", f"The server will not score a prompt. {error.cause}")
        is_noisy = _is_noisy(chat.plan)
        # As text, since Ansible handles a record value by value, many times in a run.
        written = [" ".join(f"{score:.3f}" for score in text) for text in scores]
        self.measured = {"texts": EDITION, "noisy": is_noisy, "logprobs": written}
        if not reference or _was_spoiled(scores_in(reference), scores):
            detail = f"Scored {sum(map(len, scores))} tokens, with no reference for these weights to compare them with."
            return check("drift", "skipped", detail, "A release that is committed becomes the reference.")
        return _compare(scores, reference, chat.plan.drift_limit, is_noisy or bool(reference.get("noisy")))


def scores_in(reference: Mapping[str, Any]) -> Scores:
    with contextlib.suppress(ValueError, *MALFORMED):
        scores = [[float(word) for word in text.split()] for text in reference["logprobs"]]
        if (
            reference["texts"]
            and scores
            and all(scores)
            and all(math.isfinite(score) for text in scores for score in text)
        ):
            return scores
    raise Refusal("The reference is not one that vllm_smoke returned.", "Pass an earlier result's reference whole.")


def distance(scores: Scores, earlier: Scores) -> float:
    """The mean absolute change of a token's log-probability, in nats."""
    return fmean(abs(now - then) for text, old in zip(scores, earlier) for now, then in zip(text, old))


def _are_suspect(scores: Scores, reference: Mapping[str, Any] | None, set_limit: float | None) -> bool:
    has_moved = reference is not None and distance(scores, scores_in(reference)) > (set_limit or LIMIT)
    return has_moved or min(map(fmean, scores)) < IMPLAUSIBLE


def _was_spoiled(earlier: Scores, scores: Scores) -> bool:
    """A release that drafted may have left such scores. No fault makes a model twice as good at every text."""
    return all(fmean(old) < min(IMPLAUSIBLE, 2 * fmean(text)) for old, text in zip(earlier, scores))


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


def _is_noisy(plan: Plan) -> bool:
    """Quantization and the choice of experts are steps, which turn a change in rounding into a large one."""
    if plan.option("quantization") or plan.option("kv-cache-dtype") not in (None, "auto", "bfloat16", "float16"):
        return True
    if not plan.weights:
        return False
    with contextlib.suppress(OSError, ValueError, AttributeError):
        config = bounded.read_json(Path(plan.weights, "config.json"))
        if any(part.get(key) for part in (config, config.get("text_config") or {}) for key in SIGNS_OF_NOISE):
            return True
    return Path(plan.weights, "hf_quant_config.json").exists()
