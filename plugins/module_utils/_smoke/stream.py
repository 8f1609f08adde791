"""The `stream` check: `fact` and `code` again, through vLLM's other set of parsers."""

from __future__ import annotations

from .._checks import Check, check
from .._errors import Refusal
from . import code, fact, threads
from .chat import MISPARSED, Chat


def run(chat: Chat) -> Check:
    program = threads.begin(lambda: chat.ask(code.QUESTION, stream=True))
    fact.run(chat, stream=True)
    answer = program.result().answer
    try:
        judged = code.judge(answer)
    except Refusal as wrong:
        if _writes_code_unstreamed(chat):
            raise Refusal(f"Only when streamed: {wrong.cause}", MISPARSED) from wrong
        return check("stream", "warn", "The fact is right, and the code is wrong whether streamed or not.")
    if judged["status"] != "pass":
        return check("stream", "warn", f"The fact is right. {judged['detail']}", judged["remedy"])
    return check("stream", "pass", f"The fact is right, and {judged['detail']}")


def _writes_code_unstreamed(chat: Chat) -> bool:
    answer = chat.ask(code.QUESTION).answer
    try:
        code.judge(answer)
    except Refusal:
        return False
    return True
