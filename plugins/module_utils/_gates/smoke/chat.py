"""One check's requests. It asks as a user would, screens each reply, and keeps count of what it saw."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..._base.errors import Refusal
from ..endpoint import MAX_CONTEXT, SEE_LOG, Endpoint
from . import markup, screen
from .plan import Plan
from .reply import Reply, assemble, extract
from .special_tokens import NO_TOKENS, SpecialTokens

CHAT = "/v1/chat/completions"
# A small budget first, so that a broken model is caught quickly, then room for one that thinks at length.
FIRST_BUDGET = 384
LAST_BUDGET = 8192
THINKING_BUDGETS = (2048, 16384)
PROMPT_ROOM = 128
BROKEN = "Suspect the engine build, the layout or the quantization, and pivot with another."
MISPARSED = "Check that the reasoning and tool parsers are this model's, or pivot with another engine build."
UNKNOWN_PARSER = "If the server is meant to leave thinking in the content, give its options as serve."


class Unfinished(Exception):
    """A reply needed a larger budget and was not given one, so it cannot be judged."""


@dataclass
class Chat:
    endpoint: Endpoint
    deadline: float
    context_length: int | None
    plan: Plan
    special_tokens: SpecialTokens = NO_TOKENS
    may_retry: bool = True
    usage: Counter[str] = field(default_factory=Counter)
    last_seen: str = ""
    has_unparsed_thinking: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def ask(
        self, question: str, *, first_budget: int = FIRST_BUDGET, prompt_room: int = PROMPT_ROOM, **more: Any
    ) -> Reply:
        request = {"messages": [{"role": "user", "content": question}], **more}
        return self.finish(request, first_budget=first_budget, prompt_room=prompt_room)

    def finish(
        self,
        request: dict[str, Any],
        *,
        first_budget: int = FIRST_BUDGET,
        prompt_room: int = PROMPT_ROOM,
        is_enough: Callable[[Reply], bool] = lambda _reply: False,
    ) -> Reply:
        """A reply that ended by itself, or is enough as it is. One that is degenerate or never ends is a Refusal."""
        budget = 0
        for wanted in THINKING_BUDGETS if self.plan.reasoning_parser else (first_budget, LAST_BUDGET):
            allowed = min(wanted, max(self.context_length - prompt_room, 16)) if self.context_length else wanted
            if allowed <= budget:
                break
            if budget and not self.may_retry:
                raise Unfinished(f"The reply had not ended after {budget} tokens.")
            budget = allowed
            reply = self.send({**request, "max_tokens": budget})
            if reply.is_finished or is_enough(reply):
                return reply
            prompt_room = tokens(reply.body, "prompt_tokens") or prompt_room
        raise Refusal(
            f"The reply had not ended after {budget} tokens: {extract(reply.answer or reply.reasoning)}.", BROKEN
        )

    def send(self, request: dict[str, Any]) -> Reply:
        request = {"model": self.endpoint.model, "temperature": 0, **request}
        if request.get("stream"):
            request = {"stream_options": {"include_usage": True}, **request}
            body = self._counted(assemble(self.endpoint.events(CHAT, self.deadline, request)))
        else:
            body = self._counted(self.endpoint.json(CHAT, self.deadline, request))
        reply = self._split(Reply.read(body))
        self.last_seen = reply.answer or " ".join(f"{call.name}({call.arguments})" for call in reply.calls)
        where = "streamed reply" if request.get("stream") else "reply"
        if reply.finish_reason in ("abort", "error"):
            raise Refusal(f"The {where} ended with finish_reason '{reply.finish_reason}'.", SEE_LOG)
        self.require_sound(reply.reasoning, f"{where}'s reasoning", is_reasoning=True, is_finished=reply.is_finished)
        self.require_sound(reply.answer, where, is_finished=reply.is_finished)
        for text in (text for call in reply.calls for text in call.texts()):
            self.require_sound(text, f"{where}'s call", is_finished=reply.is_finished)
        return reply

    def post(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        """To a route other than chat."""
        return self._counted(self.endpoint.json(path, self.deadline, {"model": self.endpoint.model, **request}))

    def require_sound(self, text: str, where: str, *, is_reasoning: bool = False, is_finished: bool = True) -> None:
        if fault := screen.fault_in(text):
            self.last_seen = text
            raise Refusal(f"The {where} has {fault}: {extract(text)}.", BROKEN)
        if leak := screen.leak_in(text, self.special_tokens, is_reasoning=is_reasoning, is_finished=is_finished):
            self.last_seen = text
            is_unknown = self.plan.serve is None and markup.THINKING_ENDS.search(text)
            remedy = f"{MISPARSED} {UNKNOWN_PARSER}" if is_unknown else MISPARSED
            raise Refusal(f"The {where} leaks {leak!r}: {extract(text)}.", remedy)

    def _split(self, reply: Reply) -> Reply:
        if self.plan.leaves_thinking and not reply.reasoning:
            thinking, answer = screen.split_thinking(reply.answer, is_finished=reply.is_finished)
            if answer != reply.answer and not self.plan.reasoning_parser:
                self.has_unparsed_thinking = True
            reply = replace(reply, answer=answer, reasoning=thinking, reasoning_field="content")
        return replace(reply, answer=reply.answer.strip(), reasoning=reply.reasoning.strip())

    def _counted(self, body: dict[str, Any]) -> dict[str, Any]:
        with self.lock:
            self.usage.update(
                requests=1, **{name: tokens(body, name) for name in ("prompt_tokens", "completion_tokens")}
            )
        return body


def tokens(body: dict[str, Any], name: str) -> int:
    """Zero if the server does not say."""
    usage = body.get("usage")
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and not isinstance(count, bool) and 0 <= count <= MAX_CONTEXT else 0
