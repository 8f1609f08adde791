"""A profile's own checks: a request, and JMESPath assertions on its reply."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal, suggestion
from . import screen
from .chat import CHAT, Chat
from .reply import extract

with contextlib.suppress(ImportError):  # the module reports it
    import jmespath
    import jmespath.functions

SYNTAX = "Write JMESPath, with text in 'single quotes' and numbers in `backticks`."


def require_valid(entry: Mapping[str, Any]) -> None:
    where, request, assertions = f"The custom check '{entry['name']}'", entry["request"], _assertions(entry)
    if not entry["path"].startswith("/"):
        raise Refusal(f"{where} has the path '{entry['path']}'.", "Begin it with a slash.")
    if entry["path"] == CHAT and not isinstance(request.get("messages"), list):
        raise Refusal(f"{where} has no list of messages in its request.", "Add one, or set path to another route.")
    if entry["path"] != CHAT and request.get("stream"):
        raise Refusal(f"{where} streams from {entry['path']}.", "Only chat can be streamed here.")
    if not assertions or not all(isinstance(each, str) for each in assertions):
        raise Refusal(f"{where} asserts {entry['assert']!r}.", "Give one expression or a list of them, as text.")
    for assertion in assertions if find_spec("jmespath") else []:
        try:
            _require_functions(jmespath.compile(assertion).parsed)
        except (ValueError, RecursionError) as error:
            problem = str(error).splitlines()[0].rstrip(":.")
            raise Refusal(f"{where} cannot assert {assertion!r}: {problem}.", SYNTAX) from error


def run(entry: Mapping[str, Any], chat: Chat) -> Check:
    body, assertions = _reply(entry["path"], entry["request"], chat), _assertions(entry)
    for assertion in assertions:
        try:
            found = jmespath.search(assertion, body)
        except (ValueError, TypeError) as error:
            raise Refusal(f"{assertion} does not fit the reply: {extract(str(error))}.") from error
        if not found:
            raise Refusal(f"{assertion} is {json.dumps(found)} for the reply {extract(chat.last_seen)}.")
    return check(entry["name"], "pass", f"{len(assertions)} of {len(assertions)} assertions hold.")


def _reply(path: str, request: dict[str, Any], chat: Chat) -> dict[str, Any]:
    if path == CHAT:
        if request.keys() & {"max_tokens", "max_completion_tokens"}:
            return chat.send(request).body
        # No token is shorter than a byte.
        return chat.finish(request, prompt_room=len(json.dumps(request)) + 64).body
    body = chat.post(path, request)
    texts = [text for text in jmespath.search("choices[].text", body) or [] if isinstance(text, str)]
    chat.last_seen = " ".join(texts) or json.dumps(body)
    for text in texts:
        # No parser sees a plain completion, so its thinking and tool calls keep their tags.
        whole = " ".join(screen.split_thinking(text, is_finished=True))
        chat.require_sound(whole, "reply", is_reasoning=True, is_finished=False)
    return body


def _assertions(entry: Mapping[str, Any]) -> list[Any]:
    return entry["assert"] if isinstance(entry["assert"], list) else [entry["assert"]]


def _require_functions(node: Any) -> None:
    """jmespath itself looks a function up only when it is called, which would be during the outage."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        name, table = node["value"], jmespath.functions.Functions.FUNCTION_TABLE
        if name not in table:
            raise ValueError(f"there is no function {name}().{suggestion(name, table)}")
        signature: Any = table[name]["signature"]
        if len(node["children"]) != len(signature) and not signature[-1].get("variadic"):
            raise ValueError(f"{name}() takes {len(signature)} arguments")
    for child in node["children"]:
        _require_functions(child)
