"""A chat completion, read from one reply or put together from a stream."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..._base import bounded
from ..._base.errors import Refusal
from ..endpoint import REPLY, SEE_LOG

# vLLM 0.16 dropped the second.
REASONING_FIELDS = ("reasoning", "reasoning_content")
MALFORMED = (LookupError, TypeError, AttributeError)
MAX_CALLS = 1000
MAX_FIELDS = 100

Pieces = dict[str, list[str]]


def extract(text: str) -> str:
    return repr(text if len(text) <= 160 else text[:160] + "...")


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str

    def texts(self) -> Iterator[str]:
        """As the tool would get them, since JSON's escapes and quotes hide markup."""
        yield self.name
        try:
            yield from _strings(bounded.parse_json("The call", self.arguments, REPLY))
        except bounded.Unreadable:
            yield self.arguments


@dataclass(frozen=True)
class Reply:
    body: dict[str, Any]
    answer: str
    reasoning: str
    reasoning_field: str  # `content` once thinking has been split from it
    calls: list[Call]
    finish_reason: str

    @property
    def is_finished(self) -> bool:
        return self.finish_reason != "length"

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
            if len(calls) > MAX_CALLS:
                raise Refusal(f"The reply has more than {MAX_CALLS:,} tool calls.", SEE_LOG)
            finish_reason = _text(choice, "finish_reason")
            return cls(body, _text(message, "content"), _text(message, field), field, calls, finish_reason)
        except MALFORMED as error:
            raise Refusal(f"The reply is not a chat completion: {extract(str(body))}.", SEE_LOG) from error


def assemble(chunks: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """In the shape of a reply that was not streamed. Like OpenAI's client, it joins a name that is sent twice."""
    body: dict[str, Any] = {}
    texts: Pieces = defaultdict(list)
    calls: dict[int, Pieces] = defaultdict(lambda: defaultdict(list))
    finish_reason = None
    for chunk in chunks:
        body.update({key: value for key, value in chunk.items() if value})
        if len(body) > MAX_FIELDS:
            raise Refusal(f"The stream's chunks have more than {MAX_FIELDS} different fields.", SEE_LOG)
        try:
            for choice in chunk["choices"]:
                if not choice.get("index"):
                    finish_reason = choice.get("finish_reason") or finish_reason
                    _add(choice["delta"], texts, calls)
        except MALFORMED as error:
            raise Refusal(f"A chunk is not one of a chat completion: {extract(str(chunk))}.", SEE_LOG) from error
    if not finish_reason:
        raise Refusal("The stream was cut off: it ended without a finish_reason.", SEE_LOG)
    message: dict[str, Any] = {"role": "assistant", **{name: "".join(pieces) for name, pieces in texts.items()}}
    if calls:
        message["tool_calls"] = [_joined(call) for call in calls.values()]
    return {**body, "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def _add(delta: dict[str, Any], texts: Pieces, calls: dict[int, Pieces]) -> None:
    for name in ("content", *REASONING_FIELDS):
        if piece := _text(delta, name):
            texts[name].append(piece)
    for part in delta.get("tool_calls") or []:
        call = calls[part["index"]]
        call["id"].append(_text(part, "id"))
        for name in ("name", "arguments"):
            call[name].append(_text(part.get("function") or {}, name))


def _joined(call: Pieces) -> dict[str, Any]:
    function = {name: "".join(call[name]) for name in ("name", "arguments")}
    return {"id": next(filter(None, call["id"]), None), "type": "function", "function": function}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(inner)


def _text(mapping: dict[str, Any], key: str) -> str:
    value = mapping.get(key) or ""
    if not isinstance(value, str):
        raise TypeError(key)
    return value
