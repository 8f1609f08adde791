"""The `json` check: output that the engine holds to a schema."""

from __future__ import annotations

import json

from .._checks import Check, check
from .._errors import Refusal
from .chat import Chat
from .reply import extract

# It does not name the keys, so a server that ignores the schema fails.
QUESTION = "Describe the capital of France as a small JSON object."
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
UNENFORCED = "Check the reasoning parser and structured-outputs-config, or pivot with another engine build."


def run(chat: Chat) -> Check:
    wanted = {"type": "json_schema", "json_schema": {"name": "city", "schema": SCHEMA, "strict": True}}
    # vLLM enforces a schema only once thinking has ended, so not on a model that chose not to begin.
    answer = chat.ask(QUESTION, response_format=wanted, chat_template_kwargs=chat.plan.must_think).answer
    try:
        found = json.loads(answer)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The answer is not JSON: {extract(answer)}.", UNENFORCED) from error
    kinds = {key: type(value) for key, value in found.items()} if isinstance(found, dict) else None
    if kinds != {"city": str, "size": str, "is_capital": bool} or found["size"] not in SIZES:
        raise Refusal(f"The answer does not meet the schema: {extract(answer)}.", UNENFORCED)
    return check("json", "pass", f"{extract(answer)} meets the schema.")
