"""A user's own prompts: one a line, as plain text or as JSON with a `prompt`."""

from __future__ import annotations

import io
import json
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._base import bounded
from ..._base.errors import Refusal

MAX_BYTES = 256 << 20
MAX_LINES = 1_000_000
MAX_LINE_BYTES = bounded.USUAL.size
MAX_DATASET_BYTES = 512 << 20
REMEDY = 'Write one prompt a line in UTF-8, as text or, in a .jsonl file, as {"prompt": "..."}.'


def read(path: Path) -> list[str]:
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    try:
        found = [_from_json(path, number, line) if is_json else line for number, line in _lines(path) if line.strip()]
    except (OSError, UnicodeError) as error:
        raise Refusal(f"The prompts file {path} cannot be read: {error}.", REMEDY) from error
    if not found:
        raise Refusal(f"The prompts file {path} is empty.", REMEDY)
    return found


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    size = 0
    with path.open("rb") as raw, io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4])) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
            size += len(line.encode())
            if len(line) > MAX_LINE_BYTES:
                raise Refusal(f"Line {number} of {path} is longer than {MAX_LINE_BYTES >> 20} MiB.", REMEDY)
            if size > MAX_BYTES or number > MAX_LINES:
                cause = f"The prompts file {path} is larger than {MAX_BYTES >> 20} MiB or {MAX_LINES:,} lines."
                raise Refusal(cause, "Use a sample of it.")
            yield number, line.rstrip("\n")


def _from_json(path: Path, number: int, line: str) -> str:
    given = bounded.parse_json(f"Line {number} of {path}", line, remedy=REMEDY)
    prompt = given.get("prompt") if isinstance(given, dict) else None
    if not isinstance(prompt, str) or not prompt:
        found = f"its prompt is {bounded.abridged(json.dumps(prompt), 40)}" if prompt is not None else "it has none"
        why = found if isinstance(given, dict) else "it is not one object"
        raise Refusal(f"Line {number} of {path} is not JSON with a prompt: {why}.", REMEDY)
    return prompt


def dataset(prompts: Sequence[str], count: int) -> str:
    """As the clients read it. Every point gets the same texts, each behind a new tag that the prefix cache lacks."""
    lines, size = [], 0
    for number in range(count):
        lines.append(json.dumps({"prompt": f"[{secrets.token_hex(4)}] {prompts[number % len(prompts)]}"}) + "\n")
        if (size := size + len(lines[-1])) > MAX_DATASET_BYTES:
            cause = f"The {count} prompts of one point come to more than {MAX_DATASET_BYTES >> 20} MiB."
            raise Refusal(cause, "Use shorter prompts, fewer rounds or a lower concurrency.")
    return "".join(lines)
