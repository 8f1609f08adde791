"""Which of a repository's files to fetch."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

WEIGHTS = ("*.safetensors", "*.bin", "*.pt", "*.pth", "*.gguf")
OTHER_FORMATS = (
    "*.gguf",
    "*.onnx*",
    "*.h5",
    "*.msgpack",
    "*.ot",
    "*.tflite",
    "original/",
    "onnx/",
    "openvino/",
    "metal/",
)
PICKLES = ("*.bin", "*.pt", "*.pth", "*.bin.index.json")
# Mistral's repositories hold the same tensors a second time, in their own format.
CONSOLIDATED = ("consolidated*",)
NOT_FOR_SERVING = ("*.md", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.svg", "*.pdf", "*.mp4", ".git*", "runs/")


def select(names: Iterable[str], allow: Sequence[str] | None, ignore: Sequence[str] | None) -> list[str]:
    """Without `allow`, all that vLLM may read: no other runtime's weights, and pickles only as a last resort."""
    names = sorted(names)
    if allow:
        chosen = [name for name in names if _matches(name, allow)]
    else:
        unused: tuple[str, ...] = OTHER_FORMATS + NOT_FOR_SERVING
        if any(name.endswith(".safetensors") and "/" not in name for name in names):
            unused += PICKLES
        if "config.json" in names and any(fnmatchcase(name, "model*.safetensors") for name in names):
            unused += CONSOLIDATED
        chosen = [name for name in names if not _matches(name, unused)]
    return [name for name in chosen if not _matches(name, ignore or ())]


def has_weights(names: Iterable[str]) -> bool:
    return any(_matches(name, WEIGHTS) for name in names)


def without_old_shards(names: Sequence[str], indexed: Collection[str]) -> list[str]:
    """A repository that was split anew often keeps its earlier shards, which vLLM does not read."""
    is_shard = re.compile(r"model-\d+-of-\d+\.safetensors").fullmatch
    return [name for name in names if name in indexed or not (indexed and is_shard(name))]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern + "*" if pattern.endswith("/") else pattern) for pattern in patterns)
