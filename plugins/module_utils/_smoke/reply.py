"""A chat completion, read from one reply or put together from a stream."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._endpoint import SEE_LOG
from .._errors import Refusal

# vLLM 0.16 dropped the second.
REASONING_FIELDS = ("reasoning", "reasoning_content")
MALFORMED = (LookupError, TypeError, AttributeError)


def extract(text: str) -> str:
    return repr(text if len(text) <= 160 else text[:160] + "...")


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    body: dict[str, Any]
    answer: str
    reasoning: str
    reasoning_field: str  # `content` once thinking has been split from it
    calls: list[Call]
    finish_reason: str

    @classmethod
    def read(cls, body: dict[str, Any]) -> Reply:
        try:
            choice = body["choices"][0]
            message = choice["message"]
            field = next((name for name in REASONING_FIELDS if message.get(name)), "")
            calls = [
                Call(_text(call, "id"), _text(call["function"], "name"), _text(call["function"], "arguments"))
                for call in message.get("tool_calls") or []
            ]
            finish_reason = _text(choice, "finish_reason")
            return cls(body, _text(message, "content"), _text(message, field), field, calls, finish_reason)
        except MALFORMED as error:
            raise Refusal(f"The reply is not a chat completion: {extract(str(body))}.", SEE_LOG) from error


def assemble(chunks: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """In the shape of a reply that was not streamed. Like OpenAI's client, it joins a name that is sent twice."""
    body: dict[str, Any] = {}
    message: dict[str, Any] = {"role": "assistant"}
    calls: dict[int, dict[str, Any]] = {}
    finish_reason = None
    for chunk in chunks:
        body.update({key: value for key, value in chunk.items() if value})
        try:
            for choice in chunk["choices"]:
                if not choice.get("index"):
                    finish_reason = choice.get("finish_reason") or finish_reason
                    _add(choice["delta"], message, calls)
        except MALFORMED as error:
            raise Refusal(f"A chunk is not one of a chat completion: {extract(str(chunk))}.", SEE_LOG) from error
    if not finish_reason:
        raise Refusal("The stream was cut off: it ended without a finish_reason.", SEE_LOG)
    if calls:
        message["tool_calls"] = list(calls.values())
    return {**body, "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def _add(delta: dict[str, Any], message: dict[str, Any], calls: dict[int, dict[str, Any]]) -> None:
    for name in ("content", *REASONING_FIELDS):
        if piece := _text(delta, name):
            message[name] = message.get(name, "") + piece
    for part in delta.get("tool_calls") or []:
        call = calls.setdefault(part["index"], {"type": "function", "function": {"name": "", "arguments": ""}})
        call["id"] = call.get("id") or part.get("id")
        for name in ("name", "arguments"):
            call["function"][name] += _text(part.get("function") or {}, name)


def _text(mapping: dict[str, Any], key: str) -> str:
    value = mapping.get(key) or ""
    if not isinstance(value, str):
        raise TypeError(key)
    return value
