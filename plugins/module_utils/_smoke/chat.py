"""Asks a question as a user would, and gets past the model's thinking to its answer."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._endpoint import SEE_LOG, Endpoint
from .._errors import Refusal
from . import screen

# A small budget first, so that a broken model is caught quickly, then room for one that thinks at length.
BUDGETS = (384, 8192)
PROMPT_ROOM = 128
BROKEN = "Suspect the engine build, the layout or the quantization, and pivot with another."
END_OF_THINKING = re.compile(r"</(?:\w+:)?think>|◁/think▷")


def extract(text: str) -> str:
    return repr(text if len(text) <= 160 else text[:160] + "...")


@dataclass(frozen=True)
class Chat:
    endpoint: Endpoint
    deadline: float
    context_length: int | None

    def ask(self, question: str) -> str:
        """The finished answer. A reply that is degenerate or never ends is a Refusal."""
        room = max(self.context_length - PROMPT_ROOM, 16) if self.context_length else BUDGETS[-1]
        for budget in sorted({min(budget, room) for budget in BUDGETS}):
            content, reasoning, finished = self._reply(question, budget)
            for text in (reasoning, content):
                if fault := screen.fault_in(text):
                    raise Refusal(f"The reply has {fault}: {extract(text)}.", BROKEN)
            if finished:
                return END_OF_THINKING.split(content)[-1].strip()
        raise Refusal(f"The reply had not ended after {budget} tokens: {extract(content or reasoning)}.", BROKEN)

    def _reply(self, question: str, budget: int) -> tuple[str, str, bool]:
        request = {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": question}],
            "temperature": 0,
            "max_tokens": budget,
        }
        reply = self.endpoint.json("/v1/chat/completions", self.deadline, request)
        try:
            choice = reply["choices"][0]
            message = choice["message"]
            reasoning = message.get("reasoning") or message.get("reasoning_content") or ""
            return str(message.get("content") or ""), str(reasoning), choice.get("finish_reason") != "length"
        except (LookupError, TypeError, AttributeError) as error:
            raise Refusal(f"The reply is not a chat completion: {extract(str(reply))}.", SEE_LOG) from error
