"""The `stream` check: `fact` and `code` again, through vLLM's other set of parsers."""

from __future__ import annotations

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import code, fact, sandbox, threads
from .chat import MISPARSED, Chat


def run(chat: Chat) -> Check:
    program = threads.begin(lambda: chat.ask(code.QUESTION, stream=True))
    fact.run(chat, stream=True)
    answer = program.result().answer
    try:
        judged = code.judge(answer)
    except sandbox.Unavailable:
        raise
    except Refusal as wrong:
        if _writes_code_unstreamed(chat):
            raise Refusal(f"Only when streamed: {wrong.cause}", MISPARSED) from wrong
        if chat.plan.includes("code"):
            raise
        # Whoever leaves out `code` has said that the model need not write any.
        return check("stream", "warn", "The fact is right, and the code is wrong whether streamed or not.")
    return check("stream", "pass", f"The fact is right, and {judged['detail']}")


def _writes_code_unstreamed(chat: Chat) -> bool:
    answer = chat.ask(code.QUESTION).answer
    try:
        code.judge(answer)
    except Refusal:
        return False
    return True
