"""The `tools` check: a call, streamed and not, and an answer from its result."""

from __future__ import annotations

import json
from typing import Any

from ..._base import bounded
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import fact, threads
from .chat import BROKEN, MISPARSED, Chat
from .reply import Call, Reply, extract

NAME = "get_weather"
TOOL = {
    "type": "function",
    "function": {
        "name": NAME,
        "description": "Gives the weather in a city now.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string", "description": "The city's name, without its country."}},
            "required": ["city"],
        },
    },
}
ARGUMENTS = {"city": "Paris"}
# It spells the argument out, or a healthy model might write "Paris, France".
QUESTION = {
    "role": "user",
    "content": 'What is the temperature in Paris now, in Celsius? Use the tool, with exactly "Paris" as the city.',
}
DEGREES = 23
PROMPT_ROOM = 768
# Speculation hands the parser several tokens at once, which breaks a call only now and then.
STREAMS, SPECULATIVE_STREAMS = 2, 8
SCRAMBLED = f"{MISPARSED} If only streams are wrong, try without speculation."


def run(chat: Chat) -> Check:
    streams = SPECULATIVE_STREAMS if chat.plan.speculation else STREAMS
    plain, *_streamed = threads.together(lambda stream: _call(chat, stream=stream), [False] + [True] * streams)
    answer = _ask(chat, _with_result(plain), stream=False).answer
    if DEGREES not in fact.numbers(answer):
        raise Refusal(f"The answer does not use the tool's result of {DEGREES} degrees: {extract(answer)}.", BROKEN)
    return check("tools", "pass", f"{NAME} was called rightly {streams + 1} times, {streams} of them streamed.")


def _ask(chat: Chat, messages: list[Any], *, stream: bool) -> Reply:
    request = {"messages": messages, "tools": [TOOL], "tool_choice": "auto", "stream": stream}
    return chat.finish(request, prompt_room=PROMPT_ROOM)


def _call(chat: Chat, *, stream: bool) -> Reply:
    reply = _ask(chat, [QUESTION], stream=stream)
    where = "streamed reply" if stream else "reply"
    if not reply.calls:
        raise Refusal(f"The {where} calls no tool: {extract(reply.answer or reply.reasoning)}.", MISPARSED)
    for call in reply.calls:
        if mistake := _mistake(call):
            raise Refusal(f"The {where}'s call {mistake}: {extract(f'{call.name}({call.arguments})')}.", SCRAMBLED)
    if reply.finish_reason != "tool_calls":
        raise Refusal(f"The {where} has a call, but its finish_reason is {reply.finish_reason!r}.", MISPARSED)
    return reply


def _mistake(call: Call) -> str | None:
    if call.name != NAME:
        return "has the wrong name"
    try:
        arguments = bounded.parse_json("The call", call.arguments)
    except bounded.Unreadable:
        return "has arguments that are not JSON"
    # A key that is sent twice would be read as one.
    if arguments != ARGUMENTS or len(json.loads(call.arguments, object_pairs_hook=list)) != len(ARGUMENTS):
        return "has the wrong arguments"
    return None if call.id else "has no id"


def _with_result(reply: Reply) -> list[Any]:
    """The message goes back as it came: Kimi reads its own call ids, and MiniMax its own reasoning."""
    message = {key: value for key, value in reply.body["choices"][0]["message"].items() if value is not None}
    result = json.dumps({**ARGUMENTS, "temperature_celsius": DEGREES})
    results = [{"role": "tool", "tool_call_id": call.id, "content": result} for call in reply.calls]
    return [QUESTION, {"role": "assistant", "content": "", **message}, *results]
