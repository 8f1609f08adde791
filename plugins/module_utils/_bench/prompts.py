"""A user's own prompts: one a line, as plain text or as JSON with a `prompt`."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from pathlib import Path

from .._errors import Refusal

MAX_BYTES = 256 << 20
REMEDY = 'Write one prompt a line in UTF-8, as text or, in a .jsonl file, as {"prompt": "..."}.'


def read(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"The prompts file {path} is larger than {MAX_BYTES >> 20} MiB.", "Use a sample of it.")
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, ValueError) as error:
        raise Refusal(f"The prompts file {path} cannot be read: {error}.", REMEDY) from error
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    found = [
        _from_json(path, number, line) if is_json else line for number, line in enumerate(lines, 1) if line.strip()
    ]
    if not found:
        raise Refusal(f"The prompts file {path} is empty.", REMEDY)
    return found


def _from_json(path: Path, number: int, line: str) -> str:
    try:
        prompt = json.loads(line)["prompt"]
    except (ValueError, LookupError, TypeError, RecursionError):
        prompt = None
    if not isinstance(prompt, str) or not prompt:
        raise Refusal(f"Line {number} of {path} is not JSON with a prompt.", REMEDY)
    return prompt


def dataset(prompts: Sequence[str], count: int) -> str:
    """As the clients read it. Every point gets the same texts, each behind a new tag that the prefix cache lacks."""
    tagged = (f"[{secrets.token_hex(4)}] {prompts[number % len(prompts)]}" for number in range(count))
    return "".join(json.dumps({"prompt": prompt}) + "\n" for prompt in tagged)
