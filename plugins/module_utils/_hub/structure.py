"""Whether files that match the Hub also make a whole checkpoint. An upload can be as broken as a download."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Collection, Sequence
from pathlib import Path

from .. import _safetensors
from .._checks import Check, check
from .._errors import Refusal
from .._progress import some

INDEXES = ("model.safetensors.index.json", "consolidated.safetensors.index.json", "pytorch_model.bin.index.json")
BAD_UPLOAD = "The upload itself is faulty. Use another revision."


def index_of(names: Collection[str]) -> str | None:
    return next((name for name in INDEXES if name in names), None)


def weight_map(folder: Path, index: str) -> dict[str, str]:
    """Each tensor's shard. Empty for an index that cannot be read."""
    try:
        listed = json.loads((folder / index).read_bytes())["weight_map"]
        shards = {shard: posixpath.normpath(shard) for shard in set(listed.values())}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {tensor: shards[shard] for tensor, shard in listed.items()}


def shards(index: str, named: Collection[str], listed: Collection[str], selected: Collection[str]) -> Check:
    """The index decides which shards there are. The "of-N" in their names can be wrong."""
    if not named:
        return check("shards", "fail", f"{index} has no readable weight_map.", BAD_UPLOAD)
    if absent := sorted(set(named) - set(listed)):
        return check("shards", "fail", f"The index names shards that this commit lacks: {some(absent)}.", BAD_UPLOAD)
    if left_out := set(named) - set(selected):
        return check("shards", "skipped", f"The patterns leave out {len(left_out)} of {len(named)} shards.")
    return check("shards", "pass", f"All {len(named)} shards that the index names are present.")


def headers(folder: Path, names: Sequence[str], tensors: dict[str, str]) -> list[Check]:
    files = {name for name in names if name.endswith(".safetensors")}
    unseen = {tensor for tensor, shard in tensors.items() if shard in files}
    faults = []
    for name in sorted(files):
        try:
            unseen.difference_update(_tensors(folder / name))
        except Refusal as refusal:
            faults.append(refusal.cause)
    if faults:
        return [check("headers", "fail", f"{len(faults)} of {len(files)} are unsound. {faults[0]}", BAD_UPLOAD)]
    if unseen:
        # Not a failure, since an index may list tied weights that are stored once.
        detail = f"The index names tensors that no shard holds: {some(sorted(unseen))}."
        return [check("headers", "warn", detail, "vLLM may leave them unfilled. Compare with another revision.")]
    return [check("headers", "pass", f"{len(files)} safetensors headers cover their files exactly.")] if files else []


def _tensors(path: Path) -> Collection[str]:
    header, start = _safetensors.read(path)
    covered = 0
    for begin, end in sorted(tensor["data_offsets"] for tensor in header.values()):
        if begin != covered:
            raise Refusal(f"The tensors of {path.name} overlap or leave a gap at byte {start + covered}.")
        covered = end
    if (actual := path.stat().st_size) != start + covered:
        raise Refusal(f"{path.name} has {actual} bytes and its header describes {start + covered}.")
    return header.keys()


def strays(folder: Path, listed: Collection[str], selected: Collection[str]) -> list[Check]:
    """Without an index, vLLM loads every safetensors file in the folder."""
    if index_of(selected) or not (found := [p.name for p in folder.glob("*.safetensors") if p.name not in listed]):
        return []
    detail = f"{folder} also holds {some(sorted(found))}, which this commit does not, and vLLM would load."
    return [check("strays", "warn", detail, "Move them away.")]
