"""The header of a safetensors file, and the index of a checkpoint's shards.

A header is eight bytes of length, then JSON that lists the file's tensors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

from .._base import bounded
from .._base.errors import Refusal

PREFIX_BYTES = 8
# A tensor takes eight values and some 180 bytes, and a real header lists a few thousand.
HEADER_LIMITS = bounded.Limits(mebibytes=64, values=3_000_000, depth=8)
# Kimi-K2.5 has 208,550 tensors.
INDEX_LIMITS = bounded.Limits(mebibytes=128, values=2_000_000)
REMEDY = "The file is damaged, or is not safetensors. Fetch it again, or use another revision."
INDEX_REMEDY = "Check that it is the model's own file, or use another revision."

# By name, each tensor's dtype, shape and data_offsets.
Header = dict[str, dict[str, Any]]


def header_length(name: str, prefix: bytes) -> int:
    length = int.from_bytes(prefix[:PREFIX_BYTES], "little")
    if len(prefix) < PREFIX_BYTES or length > HEADER_LIMITS.size:
        raise Refusal(f"{name} does not begin with a header of at most {HEADER_LIMITS.mebibytes} MiB.", REMEDY)
    return length


def parse(name: str, text: bytes) -> Header:
    subject = f"The header of {name}"
    header = bounded.parse_json(subject, text, HEADER_LIMITS, REMEDY)
    metadata = (header.pop("__metadata__", None) or {}) if isinstance(header, dict) else None
    if not isinstance(metadata, dict) or any(isinstance(value, (dict, list)) for value in metadata.values()):
        raise Refusal(f"{subject} cannot be read: it is not a mapping, or its metadata is nested.", REMEDY)
    if not all(map(_is_tensor, header.values())):
        raise Refusal(f"{subject} cannot be read: a tensor has no size or shape.", REMEDY)
    return cast(Header, header)


def read(path: Path) -> tuple[Header, int]:
    """The header, and where the tensors' data begins."""
    with path.open("rb") as file:
        length = header_length(path.name, file.read(PREFIX_BYTES))
        return parse(path.name, file.read(length)), PREFIX_BYTES + length


def together(headers: Iterable[Header]) -> Iterator[Header]:
    """For a reader that keeps something of each tensor. All shards together may list as much as an index may."""
    tensors = characters = 0
    for header in headers:
        tensors, characters = tensors + len(header), characters + sum(map(len, header))
        if tensors > INDEX_LIMITS.values or characters > INDEX_LIMITS.size:
            limit = f"{INDEX_LIMITS.values:,} tensors, or {INDEX_LIMITS.mebibytes} MiB of names"
            raise bounded.PastLimit(f"The checkpoint has more than {limit}.", "Use another revision.")
        yield header


def read_index(path: Path) -> dict[str, str]:
    """Each tensor's shard."""
    index = bounded.read_json(path, INDEX_LIMITS, INDEX_REMEDY)
    shards = index.get("weight_map") if isinstance(index, dict) else None
    if not isinstance(shards, dict) or not all(isinstance(shard, str) for shard in shards.values()):
        raise Refusal(f"{path} has no readable weight_map.", INDEX_REMEDY)
    return shards


def _is_tensor(entry: Any) -> bool:
    try:
        (begin, end), shape = entry["data_offsets"], entry["shape"]
    except (ValueError, LookupError, TypeError):
        return False
    is_whole = isinstance(shape, list) and all(
        isinstance(number, int) and number >= 0 for number in (begin, end, *shape)
    )
    return is_whole and begin <= end
