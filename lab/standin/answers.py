"""What the stand-in says. The fault `nonsense` spoils all of it, `drifted` the log-probabilities,
`bad-decoding` only those of generated tokens, and `miscounts` only sums.
"""

from __future__ import annotations

import json
import re
from typing import Any

PRIME = "```python\ndef is_prime(n):\n    return n > 1 and all(n % d for d in range(2, n))\n```"
NONSENSE = "the of, and the"
CAPITALS = {
    "Egypt": "Cairo",
    "France": "Paris",
    "Germany": "Berlin",
    "Greece": "Athens",
    "Italy": "Rome",
    "Japan": "Tokyo",
    "Russia": "Moscow",
    "Spain": "Madrid",
}


def prompt_tokens(request: dict[str, Any]) -> int:
    return len(str(request.get("messages") or request.get("prompt")).split())


def chat(request: dict[str, Any], fault: str) -> dict[str, Any]:
    last = request["messages"][-1]
    message: dict[str, Any] = {"role": "assistant", "reasoning": "That is an easy one.", "content": None}
    if fault == "nonsense":
        message["content"] = NONSENSE
    elif request.get("tools") and last["role"] == "user":
        function = {"name": request["tools"][0]["function"]["name"], "arguments": '{"city": "Paris"}'}
        message["tool_calls"] = [{"index": 0, "id": "call-1", "type": "function", "function": function}]
    elif request.get("response_format"):
        message["content"] = json.dumps({"city": "Paris", "size": "metropolis", "is_capital": True})
    else:
        message["content"] = answer(str(last["content"]), fault)
    return {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}


def answer(question: str, fault: str = "") -> str:
    if "prime" in question:
        return PRIME
    if "nails" in question:
        return "There are 391 nails, and 333 of them are straight."
    if needle := re.search(r"The secret number[^.?]*\.", question):
        return needle[0]
    if country := next((country for country in CAPITALS if country in question), None):
        return f"The capital of {country} is {CAPITALS[country]}."
    if added := re.search(r"(\d+) plus (\d+)", question):
        return f"That makes {int(added[1]) + int(added[2]) + (fault == 'miscounts')}."
    return f"You said: {question[:200]}"


def completion(request: dict[str, Any], fault: str) -> dict[str, Any]:
    """A token is a word."""
    written = (
        NONSENSE if fault == "nonsense" else " word" * (request.get("max_tokens", 1) if "logprobs" in request else 1)
    )
    choice: dict[str, Any] = {"index": 0, "text": written, "finish_reason": "stop"}
    if request.get("echo"):
        words, shift = request["prompt"].split(), {"nonsense": 6, "drifted": 0.3}.get(fault, 0)
        scores = [-len(word) / 2 - shift for word in words[1:]]
        choice["logprobs"] = {"tokens": [*words, "word"], "token_logprobs": [None, *scores, -2]}
    elif "logprobs" in request:
        words, shift = written.split(), {"nonsense": 6, "drifted": 0.3, "bad-decoding": -1}.get(fault, 0)
        choice["logprobs"] = {"tokens": words, "token_logprobs": [-len(word) / 2 - shift for word in words]}
    return choice
