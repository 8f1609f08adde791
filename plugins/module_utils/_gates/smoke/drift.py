"""The `drift` check: whether fixed texts have become less likely to the model than they were under a good release."""

from __future__ import annotations

from statistics import fmean
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import Rejected
from . import prompt_scores, threads
from .chat import BROKEN, Chat
from .plan import Plan
from .reference import Reference, Scores
from .texts import TEXTS

AT_ONCE = 8
# A text's mean log-probability. A healthy model's is near -2 or -3, and scores that a drafter spoiled are far below.
IMPLAUSIBLE = -5
IF_INTENDED = "If the change is intended, pivot once with new_reference in the smoke settings."


class Drift:
    """The check, which keeps what it measured as a reference for later ones."""

    def __init__(self) -> None:
        self.reference: dict[str, Any] | None = None

    def __call__(self, chat: Chat) -> Check:
        reference = Reference.read(chat.plan.reference)
        try:
            texts = threads.together(lambda text: prompt_scores.score(chat, text), TEXTS, AT_ONCE)
            if prompt_scores.drafts_in_graphs(chat.plan) and _are_suspect(Scores.of(texts), reference, chat.plan):
                if length := prompt_scores.length_past_graphs(chat):
                    texts = [
                        prompt_scores.score_padded(chat, text, len(plain), length) for text, plain in zip(TEXTS, texts)
                    ]
                elif prompt_scores.may_have_old_runner(chat):
                    return prompt_scores.may_be_spoiled("drift")
        except Rejected as error:
            return prompt_scores.unless_broken("drift", error)
        scores = Scores.of(texts)
        if not reference or _was_spoiled(reference.scores, scores):
            self.reference = Reference(scores).written
            detail = f"Scored {sum(scores.counts)} tokens, with no reference for these weights to compare them with."
            return check("drift", "skipped", detail, "A release that is committed becomes the reference.")
        self.reference = reference.followed_by(scores).written
        return compare(scores, reference, chat.plan)


def compare(scores: Scores, reference: Reference, plan: Plan) -> Check:
    earlier = reference.scores
    if scores.counts != earlier.counts:
        changed = sum(now != then for now, then in zip(scores.counts, earlier.counts))
        cause = f"The tokenizer has changed: {changed} texts have another number of tokens than for {reference.source}."
        raise Refusal(cause, f"Suspect the engine's version of transformers. {IF_INTENDED}")
    loss, distance = scores.loss_since(earlier.means), scores.distance(earlier)
    detail = f"Against {reference.source}, the texts lose {loss} of log-probability, and tokens move by {distance:.3f}."
    fault = ""
    if loss.exceeds(plan.max_loss):
        fault = f"That loss is no rounding noise, and max_loss is {plan.max_loss:g}."
    elif distance > plan.drift_limit:
        fault = f"They may move by {plan.drift_limit:g}, which is drift_limit."
    elif reference.holds_to_baseline and (total := scores.loss_since(reference.baseline)).exceeds(plan.max_loss):
        fault = f"Since {reference.baseline_source}, the losses add up to {total}, and max_loss is {plan.max_loss:g}."
    result = (
        check("drift", "fail", f"{detail} {fault}", f"{BROKEN} {IF_INTENDED}")
        if fault
        else check("drift", "pass", detail)
    )
    return {**result, "drift": round(distance, 4), "loss": round(loss.mean, 4), "loss_error": round(loss.error, 4)}


def _are_suspect(scores: Scores, reference: Reference | None, plan: Plan) -> bool:
    return compare(scores, reference, plan)["status"] == "fail" if reference else min(scores.means) < IMPLAUSIBLE


def _was_spoiled(earlier: Scores, scores: Scores) -> bool:
    """A release that drafted may have left such scores. No fault makes a model twice as good."""
    return fmean(earlier.means) < min(IMPLAUSIBLE, 2 * fmean(scores.means))
