"""The `json` check: output that the engine holds to a schema."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from ..._base import bounded
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import thinking
from .chat import Chat
from .reply import Reply, extract

# It names the keys, so that the model wants what the schema allows. No size is an adjective, so a server that
# ignores the schema fails.
QUESTION = (
    "Describe the capital of France as a JSON object with just these keys, in this order:"
    ' "city", "size" (one adjective, as a string) and "is_capital" (true or false).'
)
SIZES = ["village", "town", "metropolis"]
SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string"},
        "size": {"type": "string", "enum": SIZES},
        "is_capital": {"type": "boolean"},
    },
    "required": ["city", "size", "is_capital"],
    "additionalProperties": False,
}
EXAMPLE = {"city": "Paris", "size": "town", "is_capital": True}
# More characters of whitespace than any indentation has.
STALL = 32
LONGEST_BEGINNING = 65536
NO_WHITESPACE = "If clients meet this too, set disable_any_whitespace in structured-outputs-config."
UNENFORCED = "Check the reasoning parser and structured-outputs-config, or pivot with another engine build."


def run(chat: Chat) -> Check:
    wanted = {"type": "json_schema", "json_schema": {"name": "city", "schema": SCHEMA, "strict": True}}
    request = {**thinking.before_a_schema(chat.plan).request(QUESTION), "response_format": wanted}
    reply = chat.finish(request, is_enough=_has_stalled)
    answer = reply.answer
    if not reply.is_finished:
        return _judge_beginning(answer)
    try:
        found = bounded.parse_json("The answer", answer)
    except bounded.Unreadable as error:
        raise Refusal(f"The answer is not JSON: {extract(answer)}.", UNENFORCED) from error
    if not _meets_schema(found):
        raise Refusal(f"The answer does not meet the schema: {extract(answer)}.", UNENFORCED)
    return check("json", "pass", f"{extract(answer)} meets the schema.")


def _meets_schema(found: Any) -> bool:
    kinds = {key: type(value) for key, value in found.items()} if isinstance(found, dict) else None
    return kinds == {"city": str, "size": str, "is_capital": bool} and found["size"] in SIZES


def _has_stalled(reply: Reply) -> bool:
    """vLLM lets whitespace go on for ever, and a model that is denied the token it wants may choose just that."""
    content = Reply.read(reply.body).answer
    return bool(reply.answer) and len(content) - len(content.rstrip()) >= STALL


def _judge_beginning(answer: str) -> Check:
    if len(answer) > LONGEST_BEGINNING or not any(map(_meets_schema, _completions(answer))):
        raise Refusal(f"The answer leaves the schema, and then has only whitespace: {extract(answer)}.", UNENFORCED)
    detail = f"{extract(answer)} keeps to the schema. Only whitespace followed, which the schema allows."
    # A lone brace shows nothing of the schema.
    return check("json", "warn", detail, NO_WHITESPACE) if answer == "{" else check("json", "pass", detail)


def _completions(beginning: str) -> Iterator[Any]:
    """What it becomes with each ending of a right answer, taken from between two of JSON's tokens."""
    for pairs in permutations(EXAMPLE.items()):
        tokens = re.findall(r'"\w+"|\w+|\S', json.dumps(dict(pairs)))
        for at in range(len(tokens) + 1):
            whole = beginning + "".join(tokens[at:])
            # A key that came twice would hide its first value.
            if all(whole.count(f'"{key}"') == 1 for key in EXAMPLE):
                with contextlib.suppress(bounded.Unreadable):
                    yield bounded.parse_json("The answer", whole)
