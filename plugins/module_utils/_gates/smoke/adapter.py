"""An adapter's check: it answers under its own name, and differently from the model without it.

A fine-tune may have forgotten any fact, so it is asked none.
"""

from __future__ import annotations

from statistics import fmean

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._spec.workload import Workload
from . import prompt_scores
from .chat import Chat
from .drift import IMPLAUSIBLE
from .texts import TEXTS

SAMPLE = TEXTS[:2]
# A change must exceed that between two runs of the model itself, and what printing a number loses.
OVER_NOISE, SMALLEST_CHANGE = 1.5, 1e-4
REPLY_TOKENS = 24
NO_EFFECT = "Check that it was saved after its training, and that its target modules are this model's."


def run(name: str, chat: Chat) -> Check:
    """Nothing else may be asked meanwhile, since what shares a batch changes the rounding."""
    if not chat.plan.workload.generates:
        return _without_scores(name, chat)
    plain, adapted, again = (_scores(chat, model) for model in (chat.endpoint.model, name, chat.endpoint.model))
    change, noise = _distance(plain, adapted), _distance(plain, again)
    if change <= max(SMALLEST_CHANGE, OVER_NOISE * noise):
        cause = f"{name} changes nothing in the model's scores: they move by {change:.4f}, and {noise:.4f} without it."
        raise Refusal(cause, NO_EFFECT)
    if fmean(adapted) < min(IMPLAUSIBLE, 2 * fmean(plain)):
        cause = f"With {name}, plain text scores {fmean(adapted):.1f} a token, and {fmean(plain):.1f} without."
        raise Refusal(cause, "Check its base model, and that its training did not diverge.")
    if chat.plan.workload == Workload.GENERATE:
        chat.send({"model": name, "messages": [{"role": "user", "content": "Hello."}], "max_tokens": REPLY_TOKENS})
    return check(f"adapter {name}", "pass", f"It answers, and moves a token's log-probability by {change:.3f}.")


def _scores(chat: Chat, model: str) -> list[float]:
    return [token.score for text in SAMPLE for token in prompt_scores.read(chat, text, model)]


def _distance(one: list[float], other: list[float]) -> float:
    return fmean(abs(ours - theirs) for ours, theirs in zip(one, other))


def _without_scores(name: str, chat: Chat) -> Check:
    calls = (chat.plan.workload.sign_of_life(model) for model in (chat.endpoint.model, name))
    plain, adapted = (chat.endpoint.call(call, chat.deadline).get(call.answer) for call in calls)
    if chat.plan.workload == Workload.TRANSCRIBE:
        return check(f"adapter {name}", "warn", "It answers. A transcript does not show whether it changes anything.")
    if plain == adapted:
        raise Refusal(f"{name} changes nothing in the model's answer.", NO_EFFECT)
    return check(f"adapter {name}", "pass", "It answers, and differently from the model without it.")
