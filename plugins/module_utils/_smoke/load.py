"""The `load` check: many questions at once, with different answers so that crossed requests show."""

from __future__ import annotations

from itertools import cycle, islice

from .._checks import Check, check
from .._errors import Refusal
from . import fact, threads
from .chat import BROKEN, Chat
from .reply import extract

CAPITALS = {
    "France": "Paris",
    "Japan": "Tokyo",
    "Italy": "Rome",
    "Germany": "Berlin",
    "Spain": "Madrid",
    "Russia": "Moscow",
    "Egypt": "Cairo",
    "Greece": "Athens",
}
FIRST_BUDGET = 64


def run(chat: Chat) -> Check:
    def answer(country: str) -> str:
        return chat.ask(fact.QUESTION.format(country), first_budget=FIRST_BUDGET).answer

    countries = list(islice(cycle(CAPITALS), chat.plan.load_concurrency))
    answers = zip(countries, threads.together(answer, countries))
    wrong = [(country, said) for country, said in answers if not fact.names(said, CAPITALS[country])]
    tally = f"{len(countries) - len(wrong)} of {len(countries)} answers at once are right"
    if not wrong:
        return check("load", "pass", f"{tally}.")
    if len(wrong) == len(countries):
        raise Refusal(f"{tally}: {extract(wrong[0][1])}.", BROKEN)
    # What a model does not know says nothing about load.
    for country, said in dict(wrong).items():
        if fact.names(answer(country), CAPITALS[country]):
            raise Refusal(f"{tally}. Asked alone it knows {CAPITALS[country]}, but it said {extract(said)}.", BROKEN)
    return check("load", "warn", f"{tally}. The others are also wrong when asked alone: {extract(wrong[0][1])}.")
