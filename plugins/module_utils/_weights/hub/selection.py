"""Which of a repository's files to fetch. Weights are left out only as a copy of others, never for their ending."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model_config import CONFIG_FILE
from .loading import TRAINING_STATE

# The formats that vLLM loads, the preferred one first. Mistral's is safetensors under the name `consolidated`.
LOADABLE = ("safetensors", "mistral", "bin", "pt", "pth")
FOREIGN = ("onnx", "onnx_data", "onnx.data", "h5", "msgpack", "ot", "gguf", "tflite")
WEIGHTS = tuple(f"*.{ending}" for ending in (*LOADABLE, *FOREIGN) if ending != "mistral")
OF_LOAD_FORMAT = {"mistral": "mistral", "npcache": "bin", "pt": "pt"}
CONSOLIDATED = ("consolidated*.safetensors", "consolidated.safetensors.index.json")

# Under any name, these hold the whole model once more, for another runtime.
CONVERSIONS = (
    "original/",
    "onnx/",
    "openvino/",
    "metal/",
    "coreml/",
    "*.mlpackage/",
    "*.gguf",
    "*.tflite",
    "ggml*.bin",
)
# vLLM opens these by name, so the same tensors in another format cannot stand in for them.
READ_BY_NAME = ("mask_embedding.pt", "sparse_linear.pt", "colbert_linear.pt")
FOR_PEOPLE = ("*.md", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.svg", "*.pdf", "*.mp4", ".git*")
FOR_TRAINING = ("runs/", "*rng_state*.pth", "*_optim_states.pt")

# Transformers puts a precision inside, as in pytorch_model.bin.index.fp32.json.
INDEX_ENDING = re.compile(r"\.index(?:\.\w+)?\.json$")
WEIGHT_FILE = re.compile(rf"(.+)\.({'|'.join(re.escape(pattern[2:]) for pattern in WEIGHTS)})")
SHARD_NUMBER = re.compile(r"(?:\.safetensors)?[-_]\d{1,9}-of-\d{1,9}$")
# What each framework calls a model's own weights, in any precision.
MAIN_WEIGHTS = re.compile(
    r"(?:(?:(?:pytorch|tf|flax|rust|openvino)_)?model|consolidated(?:\.\d\d)?)"
    r"(?:[._-](?:fp\d\d?|bf16|q?u?int\d|q\d(?:f16)?|quantized|O\d))?"
)
ONNX_HALF = re.compile(r"^(?:encoder|decoder|decoder_with_past)_(model)(?:_merged)?")


class _Weights(NamedTuple):
    """Files that differ only in `format` hold the same tensors."""

    folder: str
    stem: str
    format: str


def select(
    names: Iterable[str], allow: Sequence[str] | None, ignore: Sequence[str] | None, load_format: str = "auto"
) -> list[str]:
    """Without `allow`, all that a server may read, with one copy of each set of weights."""
    names = sorted(names)
    ignored = {name for name in names if _matches(name, ignore or ())}
    if allow:
        return [name for name in names if _matches(name, allow) and name not in ignored]
    names = [name for name in names if not is_unread(name)]
    weights = {name: found for name in names if (found := _weights(name))}
    own = [name for name in names if not _matches(name, CONVERSIONS)]
    if any("/" not in name and name in weights and weights[name].format in LOADABLE for name in own):
        names = own
    is_native = load_format == "auto" and CONFIG_FILE not in names
    copies = _copies(weights, ignored, "mistral" if is_native else OF_LOAD_FORMAT.get(load_format))
    return [name for name in names if name not in ignored and name not in copies]


def has_weights(names: Iterable[str]) -> bool:
    return any(_matches(name, WEIGHTS) for name in names)


def without_old_shards(names: Sequence[str], indexed: Collection[str]) -> list[str]:
    """A repository that was split anew often keeps its earlier shards, which vLLM does not read."""
    is_shard, current = re.compile(r"model-\d+-of-\d+\.safetensors").fullmatch, set(indexed)
    return [name for name in names if name in current or not (current and is_shard(name))]


def _weights(name: str) -> _Weights | None:
    """An index counts with the files that it names."""
    folder, file = posixpath.split(name)
    if file in READ_BY_NAME or not (found := WEIGHT_FILE.fullmatch(INDEX_ENDING.sub("", file))):
        return None
    stem, ending = SHARD_NUMBER.sub("", found[1]), found[2]
    if ending == "safetensors" and stem.startswith("consolidated"):
        return _Weights(folder, "model", "mistral")
    if ending.startswith("onnx"):
        stem, ending = ONNX_HALF.sub(r"\1", stem), "onnx"
    return _Weights(folder, "model" if MAIN_WEIGHTS.fullmatch(stem) else stem, ending)


def _copies(weights: dict[str, _Weights], ignored: Collection[str], asked: str | None) -> set[str]:
    """`asked` is the format in which the release loads the files at the top."""
    files = {name: each for name, each in weights.items() if has_weights([name])}
    # An index can name files of any name, but one that has outlived them all stands for nothing.
    formats = {each.format for each in files.values()}
    present = {each for each in weights.values() if each.format in formats}
    passed_over = set(files.values()) - {each for name, each in files.items() if name not in ignored}

    def is_copy(each: _Weights) -> bool:
        order = (asked, *LOADABLE) if asked and not each.folder else LOADABLE
        listed = [twin for kind in order if (twin := each._replace(format=kind)) in present]
        fetched = [twin for twin in listed if twin not in passed_over]
        return bool(listed) and each != (fetched or listed)[0]

    return {name for name, each in weights.items() if is_copy(each)}


def is_unread(name: str) -> bool:
    return _matches(name, FOR_PEOPLE + FOR_TRAINING) or posixpath.basename(name) in TRAINING_STATE


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern + "*" if pattern.endswith("/") else pattern) for pattern in patterns)
