"""The header of a safetensors file: eight bytes of length, then JSON that lists its tensors."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ._errors import Refusal

PREFIX_BYTES = 8
# The format's own limit. A real header has a few hundred KB.
MAX_HEADER_BYTES = 100_000_000
REMEDY = "The file is damaged, or is not safetensors. Fetch it again, or use another revision."

# By name, each tensor's dtype, shape and data_offsets.
Header = dict[str, dict[str, Any]]


def header_length(name: str, prefix: bytes) -> int:
    length = int.from_bytes(prefix[:PREFIX_BYTES], "little")
    if len(prefix) < PREFIX_BYTES or length > MAX_HEADER_BYTES:
        raise Refusal(f"{name} does not begin with a header of at most {MAX_HEADER_BYTES // 10**6} MB.", REMEDY)
    return length


def parse(name: str, text: bytes) -> Header:
    try:
        header: Header = json.loads(text)
        if any(isinstance(value, (dict, list)) for value in (header.pop("__metadata__", None) or {}).values()):
            raise ValueError("its metadata is nested")
        for tensor in header.values():
            begin, end = tensor["data_offsets"]
            if not (
                isinstance(begin, int) and isinstance(end, int) and 0 <= begin <= end and sum(tensor["shape"]) >= 0
            ):
                raise ValueError("a tensor has no size or shape")
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"The header of {name} cannot be read: {error!r}.", REMEDY) from error
    return header


def read(path: Path) -> tuple[Header, int]:
    """The header, and where the tensors' data begins."""
    with path.open("rb") as file:
        length = header_length(path.name, file.read(PREFIX_BYTES))
        return parse(path.name, file.read(length)), PREFIX_BYTES + length
