"""The `acceptance` check: a draft model without its weights gives right answers, slowly, and is never accepted."""

from __future__ import annotations

import contextlib
from collections import Counter
from importlib.util import find_spec

from .._checks import Check, check
from .._endpoint import Rejected
from .._errors import Refusal
from . import code
from .chat import Chat

with contextlib.suppress(ImportError):  # the check is skipped
    from prometheus_client.parser import text_string_to_metric_families

DRAFTS = "vllm:spec_decode_num_drafts_total"
ACCEPTED = "vllm:spec_decode_num_accepted_tokens_total"
FEWEST_DRAFTS = 20
# Working drafters reach 2 to 3, and a useless one exactly 1.
LOWEST_LENGTH = 1.05


def run(chat: Chat) -> Check:
    if not find_spec("prometheus_client"):
        return check("acceptance", "skipped", "/metrics cannot be read.", "Install prometheus_client.")
    before = _counters(chat)
    chat.ask(code.QUESTION)
    counted = _counters(chat) - before
    if counted[DRAFTS] < FEWEST_DRAFTS:
        detail = f"/metrics counted {counted[DRAFTS]} drafts, too few to judge."
        return check("acceptance", "skipped", detail, "Ask a replica itself, without disable-log-stats.")
    length = 1 + counted[ACCEPTED] / counted[DRAFTS]
    detail = f"The acceptance length is {length:.2f} over {counted[DRAFTS]} drafts."
    if length < LOWEST_LENGTH:
        raise Refusal(detail, "The checkpoint may lack its draft layers. Use another, or set speculative=false.")
    return check("acceptance", "pass", detail)


def _counters(chat: Chat) -> Counter[str]:
    """Summed over the engines. Empty if the server has no such page."""
    totals: Counter[str] = Counter()
    with contextlib.suppress(Rejected, ValueError):
        for family in text_string_to_metric_families(chat.endpoint.text("/metrics", chat.deadline)):
            for sample in family.samples:
                if sample.name in (DRAFTS, ACCEPTED):
                    totals[sample.name] += int(sample.value)
    return totals
