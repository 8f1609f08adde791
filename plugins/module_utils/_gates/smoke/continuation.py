"""The `continuation` check, for a base model, which cannot be asked a question."""

from __future__ import annotations

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import SEE_LOG
from . import threads
from .chat import BROKEN, Chat
from .reply import MALFORMED, extract

SERIES = {
    "Monday, Tuesday, Wednesday, Thursday,": "Friday",
    "January, February, March, April,": "May",
    "1, 2, 3, 4, 5, 6, 7,": "8",
    "one, two, three, four, five,": "six",
}


def run(chat: Chat) -> Check:
    def continued(prompt: str) -> str:
        body = chat.post("/v1/completions", {"prompt": prompt, "max_tokens": 3, "temperature": 0})
        try:
            return str(body["choices"][0]["text"])
        except MALFORMED as error:
            raise Refusal(f"The reply has no text: {extract(str(body))}.", SEE_LOG) from error

    said = dict(zip(SERIES, threads.together(continued, SERIES)))
    wrong = [prompt for prompt, word in SERIES.items() if word not in said[prompt]]
    if len(wrong) > 1:
        raise Refusal(f"It continues {wrong[0]!r} with {extract(said[wrong[0]])}.", BROKEN)
    return check("continuation", "pass", f"It continues {len(SERIES) - len(wrong)} of {len(SERIES)} series rightly.")
