"""What one point asks of a server, from lengths and concurrencies as people write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._base.errors import Refusal

MAX_CONCURRENCY = 16384
MAX_LENGTH = 16 << 20
MAX_POINTS = 10_000


class Shape(NamedTuple):
    input_len: int
    output_len: int
    concurrency: int

    @classmethod
    def of(cls, point: Any) -> Shape:
        return cls(point["input_len"], point["output_len"], point["concurrency"])

    def __str__(self) -> str:
        return f"{spelled(self.input_len)}/{spelled(self.output_len)} at {self.concurrency}"


def listed(settings: Mapping[str, Any]) -> list[Shape]:
    """The points of vllm_bench's options."""
    for name in ("range_ratio", "max_regression"):
        if settings[name] > 1:
            raise Refusal(f"{name} is {settings[name]:g}.", "It is a share, up to 1.")
    pairs = lengths(settings["lengths"]) or [
        (length(settings["input_len"], "input_len"), length(settings["output_len"], "output_len"))
    ]
    crowds = concurrencies(settings["concurrency"])
    if len(pairs) * len(crowds) > MAX_POINTS:
        raise Refusal(f"The lengths and concurrencies make more than {MAX_POINTS:,} points.", "List fewer.")
    return [Shape(*pair, users) for pair in pairs for users in crowds]


def spelled(tokens: int) -> str:
    return f"{tokens // 1024}k" if tokens % 1024 == 0 else str(tokens)


def length(written: Any, name: str = "A length") -> int:
    """As in benchmarks' names, 1k and 1K are both 1024."""
    found = re.fullmatch(r"(\d{1,9})\s*(k?)", str(written).strip().lower())
    tokens = int(found[1]) * (1024 if found[2] else 1) if found else 0
    if not 0 < tokens <= MAX_LENGTH:
        remedy = f"Write a number of tokens above zero, like 1024 or 1k, and up to {spelled(MAX_LENGTH)}."
        raise Refusal(f"{name} is '{written}'.", remedy)
    return tokens


def lengths(written: Any) -> list[tuple[int, int]]:
    pairs = []
    for item in items(written):
        found = re.fullmatch(r"(\d+\s*k?)\s*[/:]\s*(\d+\s*k?)|(\d+k)(\d+k)", str(item).strip().lower())
        if not found:
            raise Refusal(f"'{item}' is not a pair of lengths.", "Write the input's and the output's, like 8k/1k.")
        pairs.append((length(found[1] or found[3]), length(found[2] or found[4])))
    return list(dict.fromkeys(pairs))


def concurrencies(written: Any) -> list[int]:
    """A range such as 4-48 doubles from its start and includes its end."""
    numbers = []
    for item in items(written):
        found = re.fullmatch(r"(\d{1,9})(?:\s*(?:-|\.\.)\s*(\d{1,9}))?", str(item).strip())
        number, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 0 < number <= last <= MAX_CONCURRENCY:
            remedy = f"Write numbers above zero and up to {MAX_CONCURRENCY}, like 1,2,4, or a range like 1-64."
            raise Refusal(f"'{item}' is not a concurrency.", remedy)
        while number < last:
            numbers.append(number)
            number *= 2
        numbers.append(last)
    return list(dict.fromkeys(numbers))


def items(written: Any) -> list[Any]:
    """Of a list, of text with commas, or of a single value."""
    if isinstance(written, str):
        return [item.strip() for item in written.split(",") if item.strip()]
    return [] if written is None else list(written) if isinstance(written, (list, tuple)) else [written]
