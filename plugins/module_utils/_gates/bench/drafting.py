"""Compares two points under speculation, whose speeds depend on how well the draft guessed their random prompts."""

from __future__ import annotations

import math

from .measure import Point

# Of the logarithm of one reply's acceptance length. It is assumed, and is that of lengths spread from 1.3 to 4.
REPLY_DEVIATION = 0.35
DEVIATIONS = 3
NEEDED = ("drafts", "acceptance_length", "mean_tpot_ms", "mean_ttft_ms", "output_tokens", "requests")


def have_same_drafter(point: Point, old: Point) -> bool:
    is_counted = all(each.get(name) for each in (point, old) for name in NEEDED)
    is_same = point["speculative"] == old.get("speculative") != "none"
    return is_same and is_counted and all(_decoded(each) > 0 for each in (point, old))


def shares(point: Point, old: Point) -> dict[str, float]:
    """Of the old speeds, if the draft had guessed as well as it did then. Only what luck can explain is made up for."""
    luck = math.exp(DEVIATIONS * REPLY_DEVIATION * math.sqrt(1 / point["requests"] + 1 / old["requests"]))
    gain = min(max(_tokens_a_step(old) / _tokens_a_step(point), 1 / luck), luck)
    if len(point.get("acceptance_by_position") or ()) != len(old.get("acceptance_by_position") or ()):
        gain = luck  # a step of another number of draft tokens is other work
    tpot, tokens = point["mean_tpot_ms"] / gain, _decoded(old) / old["requests"]
    # A fixed number of users get through requests in inverse proportion to the time that one takes.
    return {
        "tok_s_user": old["mean_tpot_ms"] / tpot,
        "tok_s": (old["mean_ttft_ms"] + tokens * old["mean_tpot_ms"]) / (point["mean_ttft_ms"] + tokens * tpot),
    }


def _decoded(point: Point) -> float:
    """A reply's first token comes from its prefill."""
    return float(point["output_tokens"] - point["requests"])


def _tokens_a_step(point: Point) -> float:
    """A lookup drafts only in some steps, and each of the others gives one token."""
    accepted = (point["acceptance_length"] - 1) * point["drafts"]
    return float(_decoded(point) / max(point["drafts"], _decoded(point) - accepted))
