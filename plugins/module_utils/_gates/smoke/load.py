"""The `load` check: many questions at once, with different answers so that crossed requests show."""

from __future__ import annotations

from itertools import cycle, islice

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import fact, threads
from .chat import BROKEN, Chat
from .reply import extract

FIRST_BUDGET = 64
FACTS_IT_MAY_LACK = 2


def run(chat: Chat) -> Check:
    def answer(country: str) -> str:
        return chat.ask(fact.QUESTION.format(country), first_budget=FIRST_BUDGET).answer

    countries = list(islice(cycle(fact.CAPITALS), chat.plan.load_concurrency))
    answers = zip(countries, threads.together(answer, countries))
    wrong = [(country, said) for country, said in answers if not fact.is_right(said, country)]
    tally = f"{len(countries) - len(wrong)} of {len(countries)} answers at once are right"
    if not wrong:
        return check("load", "pass", f"{tally}.")
    lacking = dict(wrong)
    if len(lacking) > FACTS_IT_MAY_LACK or 2 * len(lacking) >= len(set(countries)):
        raise Refusal(f"{tally}. Asked about {wrong[0][0]}, it said {extract(wrong[0][1])}.", BROKEN)
    for country, said in wrong:
        if fact.is_crossed(said, country):
            raise Refusal(f"{tally}. The question about {country} got another's answer: {extract(said)}.", BROKEN)
    # What a model does not know says nothing about load.
    for country, said in lacking.items():
        if fact.is_right(answer(country), country):
            capital = fact.CAPITALS[country]
            raise Refusal(f"{tally}. Asked alone it knows {capital}, but it said {extract(said)}.", BROKEN)
    return check("load", "warn", f"{tally}. The others are also wrong when asked alone: {extract(wrong[0][1])}.")
