"""Reading files and JSON that others wrote, within limits that are checked before the memory is spent."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from .errors import Refusal

MAX_DIGITS = 64
REMEDY = "Check that it is what you meant to give."

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_LEVEL_CHANGE = dict(zip(b"[{}]", (1, 1, -1, -1)))


@dataclass(frozen=True)
class Limits:
    """Bytes alone bound too little: the two bytes of `{}` take some seventy once they are parsed."""

    mebibytes: int = 16
    values: int = 1_000_000
    depth: int = 40

    @property
    def size(self) -> int:
        return self.mebibytes << 20


USUAL = Limits()


class Unreadable(Refusal, ValueError):
    """Input that is malformed, or past a limit."""


class PastLimit(Unreadable):
    pass


def read_bytes(path: Path, limits: Limits = USUAL, remedy: str = REMEDY) -> bytes:
    with path.open("rb") as file:
        return within_size(str(path), file.read(limits.size + 1), limits, remedy)


def within_size(name: str, data: bytes, limits: Limits = USUAL, remedy: str = REMEDY) -> bytes:
    if len(data) > limits.size:
        raise PastLimit(f"{name} is larger than {limits.mebibytes} MiB.", remedy)
    return data


def read_json(path: Path, limits: Limits = USUAL, remedy: str = REMEDY) -> Any:
    return parse_json(str(path), read_bytes(path, limits, remedy), limits, remedy)


def parse_json(name: str, text: str | bytes, limits: Limits = USUAL, remedy: str = REMEDY) -> Any:
    """`name` begins the refusal's sentence. NaN and Infinity are taken, since real configs have them."""
    data = within_size(name, text.encode(errors="replace") if isinstance(text, str) else text, limits, remedy)
    try:
        _check_structure(data, limits)
        return json.loads(
            text if isinstance(text, str) else data.decode("utf-8-sig"), parse_int=_int, parse_float=_float
        )
    except OverflowError as error:
        raise PastLimit(f"{name} has {error}.", remedy) from error
    except ValueError as error:
        raise Unreadable(f"{name} is not JSON: {error}.", remedy) from error


def check_value(name: str, value: Any, limits: Limits = USUAL, remedy: str = REMEDY) -> None:
    """For what another reader has parsed. A part counts each time that it is referred to, as by YAML's aliases."""
    values, size, waiting = 1, 0, [(value, 1)]
    while waiting:
        each, level = waiting.pop()
        if isinstance(each, (Mapping, list, tuple)):
            if level > limits.depth:
                raise PastLimit(f"{name} has more than {limits.depth} levels.", remedy)
            if (values := values + len(each)) > limits.values:
                raise PastLimit(f"{name} has more than {limits.values:,} values.", remedy)
            inside = (*each, *each.values()) if isinstance(each, Mapping) else each
            waiting += [(part, level + 1) for part in inside]
        elif isinstance(each, (str, bytes)) and (size := size + len(each)) > limits.size:
            raise PastLimit(f"{name} has more than {limits.mebibytes} MiB of text.", remedy)
        elif isinstance(each, int) and abs(each) >= 10**MAX_DIGITS:
            raise PastLimit(f"{name} has a number of more than {MAX_DIGITS} digits.", remedy)


def abridged(text: str, length: int = 200) -> str:
    """For a message that quotes input, which can be of any length."""
    return text if len(text) <= length else f"{text[: length // 2]}...{text[-length // 2 :]}"


def _check_structure(data: bytes, limits: Limits) -> None:
    """Counts the brackets and commas outside strings. An empty list or object counts as two values."""
    too_many = OverflowError(f"more than {limits.values:,} values")
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    # A value has at most four quotes, with its key's.
    if marks.count(b'"') > 4 * limits.values:
        raise too_many
    marks = re.sub('"[^"]*"?', "", marks.replace(b'""', b"").decode()).encode()
    if sum(map(marks.count, b"[{,")) >= limits.values:
        raise too_many
    for level in accumulate(map(_LEVEL_CHANGE.__getitem__, marks.replace(b",", b""))):
        if level > limits.depth:
            raise OverflowError(f"more than {limits.depth} levels")
        if level < 0:
            return


def _int(written: str) -> int:
    if len(written) > MAX_DIGITS:
        raise OverflowError(f"a number of more than {MAX_DIGITS} digits")
    return int(written)


def _float(written: str) -> float:
    if len(written) > MAX_DIGITS or math.isinf(number := float(written)):
        raise OverflowError(f"a number of more than {MAX_DIGITS} digits")
    return number
