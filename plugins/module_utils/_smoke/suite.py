"""The smoke gate: runs the named checks together, within one deadline."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from .._checks import Check, check
from .._endpoint import Endpoint
from .._errors import Refusal, suggestion
from . import code
from .chat import BROKEN, Chat, extract


def fact(chat: Chat) -> Check:
    answer = chat.ask("What is the capital of France? Answer in one sentence")
    if not re.search(r"\bparis\b", answer, re.IGNORECASE):
        raise Refusal(f"The answer does not name Paris: {extract(answer)}.", BROKEN)
    return check("fact", "pass", extract(answer))


CHECKS: dict[str, Callable[[Chat], Check]] = {"fact": fact, "code": code.run}


def require_known(names: Sequence[str]) -> None:
    for name in names:
        if name not in CHECKS:
            raise Refusal(f"There is no smoke check '{name}'.{suggestion(name, CHECKS)}", f"Use {', '.join(CHECKS)}.")


def run(endpoint: Endpoint, names: Sequence[str] | None, timeout: float) -> list[Check]:
    names = list(dict.fromkeys(names or CHECKS))
    require_known(names)
    deadline = time.monotonic() + timeout
    try:
        chat = Chat(endpoint, deadline, endpoint.context_length(deadline))
    except Refusal as refusal:
        return [check(name, "fail", refusal.cause, refusal.remedy) for name in names]

    def run_one(name: str) -> Check:
        began = time.monotonic()
        try:
            result = CHECKS[name](chat)
        except Refusal as refusal:
            result = check(name, "fail", refusal.cause, refusal.remedy)
        result["latency_s"] = round(time.monotonic() - began, 3)
        return result

    with ThreadPoolExecutor(len(names)) as pool:
        return list(pool.map(run_one, names))
