"""A config's numbers and lists, checked as they are read."""

from __future__ import annotations

import reprlib
from typing import Any

from ..._base.errors import Refusal
from ..._weights.model_config import Config

# Real models have up to about 130 layers, and their largest number is a context of ten million.
MAX_LAYERS = 1_000
MAX_SIZE = 1_000_000_000


class Unknown(Exception):
    """The config describes something that this code cannot count."""


def size(text: Config, *keys: str, default: int | None = None) -> int:
    """The first of these keys that is set, which must be above zero."""
    key = next((key for key in keys if text.get(key) is not None), None)
    if key is not None:
        return whole(key, text[key])
    if default is None:
        raise Unknown(f"its config has no {keys[0]}")
    return default


def amount(text: Config, *keys: str) -> int:
    """For what a model may have none of."""
    return next(filter(None, (whole(key, text[key], least=0) for key in keys if text.get(key) is not None)), 0)


def whole(key: str, value: Any, least: int = 1, most: int = MAX_SIZE) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not least <= value <= most or value % 1:
        raise malformed(key, value, f"a whole number from {least} to {most:,}")
    return int(value)


def listed(text: Config, key: str) -> list[Any]:
    """Empty if the key is not set."""
    found = text.get(key)
    if found is not None and (not isinstance(found, list) or len(found) > MAX_LAYERS):
        raise malformed(key, found, f"a list of up to {MAX_LAYERS:,} entries")
    return found or []


def section(text: Config, key: str) -> Config:
    """Empty if the key is not set."""
    found = text.get(key)
    if found is not None and not isinstance(found, dict):
        raise malformed(key, found, "an object")
    return found or {}


def malformed(key: str, value: Any, expected: str) -> Refusal:
    is_endless = isinstance(value, int) and abs(value) > 10**40
    shown = "a number of over 40 digits" if is_endless else reprlib.repr(value)
    remedy = "Correct it in the config or in hf-overrides, or use another revision."
    return Refusal(f"The model's config gives {key} as {shown}, and it must be {expected}.", remedy)
