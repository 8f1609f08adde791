"""Which of a repository's files to fetch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
NOT_FOR_SERVING = ("*.md", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.svg", "*.pdf", "*.mp4", ".git*", "runs/")


def select(names: Iterable[str], allow: Sequence[str] | None, ignore: Sequence[str] | None) -> list[str]:
    """Without `allow`, all that vLLM may read: no other runtime's weights, and pickles only as a last resort."""
    names = sorted(names)
    if allow:
        chosen = [name for name in names if _matches(name, allow)]
    else:
        has_safetensors = any(name.endswith(".safetensors") for name in names)
        unused = OTHER_FORMATS + NOT_FOR_SERVING + (PICKLES if has_safetensors else ())
        chosen = [name for name in names if not _matches(name, unused)]
    return [name for name in chosen if not _matches(name, ignore or ())]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern + "*" if pattern.endswith("/") else pattern) for pattern in patterns)
