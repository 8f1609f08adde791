"""Whether JSON has the parts that its reader needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._base.bounded import abridged


def flaws(value: Any, outline: Any, place: str = "") -> Iterator[str]:
    """An outline is a type, `[outline]` for a list, or a mapping of outlines. The key `str` stands for every key."""
    if not isinstance(value, type(outline) if isinstance(outline, (dict, list)) else outline):
        yield f"{place or 'it'} is {abridged(repr(value), 40)}"
    elif isinstance(outline, list):
        for number, each in enumerate(value):
            yield from flaws(each, outline[0], f"{place}[{number}]")
    elif isinstance(outline, dict):
        for key, inner in (dict.fromkeys(value, outline[str]) if str in outline else outline).items():
            name = f"{place}.{abridged(key)}".lstrip(".")
            yield from flaws(value[key], inner, name) if key in value else [f"it lacks {name}"]
