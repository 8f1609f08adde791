"""The `acceptance` check: a draft model without its weights gives right answers, slowly, and is never accepted."""

from __future__ import annotations

from importlib.util import find_spec

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..bench import counters
from . import code
from .chat import Chat

FEWEST_DRAFTS = 20
# Working drafters reach 2 to 3, and a useless one exactly 1.
LOWEST_LENGTH = 1.05


def run(chat: Chat) -> Check:
    if not find_spec("prometheus_client"):
        return check("acceptance", "skipped", "/metrics cannot be read.", "Install prometheus_client.")
    before = counters.read(chat.endpoint)
    chat.ask(code.QUESTION)
    counted = counters.change(before, counters.read(chat.endpoint))
    drafts, length = counted["drafts"] or 0, counted["acceptance_length"] or 1
    if drafts < FEWEST_DRAFTS:
        detail = f"/metrics counted {drafts} drafts, too few to judge."
        return check("acceptance", "skipped", detail, "Ask a replica itself, without disable-log-stats.")
    detail = f"The acceptance length is {length:.2f} over {drafts} drafts."
    if length < LOWEST_LENGTH:
        raise Refusal(detail, "The checkpoint may lack its draft layers. Use another, or set speculative=false.")
    return check("acceptance", "pass", detail)
