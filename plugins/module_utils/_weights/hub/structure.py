"""Whether files that match the Hub also make a whole checkpoint. An upload can be as broken as a download."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence
from pathlib import Path

from ..._base import bounded
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._base.progress import some
from .. import pickles, safetensors
from .loading import Loader
from .manifest import MAX_FILES, MAX_NAME

INDEXES = ("model.safetensors.index.json", "consolidated.safetensors.index.json", "pytorch_model.bin.index.json")
BAD_UPLOAD = "The upload itself is faulty. Use another revision."


def index_of(names: Collection[str]) -> str | None:
    return next((name for name in INDEXES if name in names), None)


def weight_map(folder: Path, index: str) -> dict[str, str]:
    """Each tensor's shard. Empty for an index that is malformed. One that is past a limit is refused."""
    try:
        tensors = safetensors.read_index(folder / index)
    except bounded.PastLimit:
        raise
    except Refusal:
        return {}
    if len(written := set(tensors.values())) > MAX_FILES or any(len(shard) > MAX_NAME for shard in written):
        cause = f"{index} names more than {MAX_FILES:,} shards, or one with more than {MAX_NAME:,} characters."
        raise bounded.PastLimit(cause, BAD_UPLOAD)
    shards = {shard: posixpath.normpath(shard) for shard in written}
    return {tensor: shards[shard] for tensor, shard in tensors.items()}


def shards(index: str, named: Collection[str], listed: Collection[str], selected: Collection[str]) -> Check:
    """The index decides which shards there are. The "of-N" in their names can be wrong."""
    if not named:
        return check("shards", "fail", f"{index} has no readable weight_map.", BAD_UPLOAD)
    if absent := sorted(set(named) - set(listed)):
        return check("shards", "fail", f"The index names shards that are not there: {some(absent)}.", BAD_UPLOAD)
    if left_out := set(named) - set(selected):
        return check("shards", "skipped", f"The patterns leave out {len(left_out)} of {len(named)} shards.")
    return check("shards", "pass", f"All {len(named)} shards that the index names are present.")


def headers(folder: Path, names: Sequence[str], loader: Loader) -> tuple[list[Check], bool]:
    """Also says whether the answer holds for any release that loads the same files."""
    files = sorted(name for name in names if name.endswith(".safetensors"))
    index = _index_in_use(names, loader)
    tensors = weight_map(folder, index) if index else {}
    loaded = set(tensors.values()).intersection(names)
    unseen = {tensor for tensor, shard in tensors.items() if shard in loaded}
    faults = []
    for name in files:
        try:
            held = _tensors(folder / name)
        except Refusal as refusal:
            faults.append(refusal.cause)
        else:
            unseen.difference_update(held if name in loaded else ())
    if faults:
        return [check("headers", "fail", f"{len(faults)} of {len(files)} are unsound. {faults[0]}", BAD_UPLOAD)], False
    unread = set()
    for name in loaded.difference(files):
        if (words := pickles.words(folder / name)) is None:
            unread.add(name)
        unseen.difference_update(words or ())
    unseen = {tensor for tensor in unseen if tensors[tensor] not in unread}
    if needed := loader.needed(unseen, folder) if unseen else []:
        detail = f"The index names tensors that no shard holds: {some(needed)}. vLLM would leave them unfilled."
        return [check("headers", "fail", detail, BAD_UPLOAD)], False
    detail = f"{len(files)} safetensors headers cover their files exactly."
    if unseen:
        detail += f" No shard holds {some(sorted(unseen))}, which this release ties or does not load."
    return [check("headers", "pass", detail)] if files else [], not unseen


def _index_in_use(names: Sequence[str], loader: Loader) -> str | None:
    first = next(iter(loader.sources(names)), "")
    # vLLM loads all pickles without reading their index, which still says what they should hold.
    index = "pytorch_model.bin.index.json" if first.endswith(".bin") else first
    return index if index in INDEXES and index in names else None


def _tensors(path: Path) -> Collection[str]:
    header, start = safetensors.read(path)
    covered = 0
    for begin, end in sorted(tensor["data_offsets"] for tensor in header.values()):
        if begin != covered:
            raise Refusal(f"The tensors of {path.name} overlap or leave a gap at byte {start + covered}.")
        covered = end
    if (actual := path.stat().st_size) != start + covered:
        raise Refusal(f"{path.name} has {actual} bytes and its header describes {start + covered}.")
    return list(header)


def strays(folder: Path, present: Collection[str], known: Collection[str], loader: Loader) -> list[Check]:
    if not (found := loader.strays(present, known)):
        return []
    detail = f"{folder} also holds {some(found)}, which vLLM would load, and which is no part of this checkpoint."
    return [check("strays", "fail", detail, "Move that out of the folder.")]
