"""Make-believe checkpoints with the geometry of the catalog's models, for rehearsals, tests and benchmarks."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import yaml

from .places import CHECKOUT

STORED: dict[str, Any] = yaml.safe_load((CHECKOUT / "models/stored/checkpoints.yml").read_text())
INDEX = "model.safetensors.index.json"


def shard(sizes: Mapping[str, int], *, with_data: bool = True) -> bytes:
    """A safetensors file with tensors of these many bytes. Without data, only its header."""
    header, end = {}, 0
    for name, size in sizes.items():
        header[name] = {"dtype": "U8", "shape": [size], "data_offsets": [end, end + size]}
        end += size
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(end * with_data)


def lora(base: str, *, hidden: int = 576, layer: int = 0, rank: int = 4, fill: bytes = b"\1") -> dict[str, bytes]:
    """The files of an adapter, by default with SmolLM2-135M's width."""
    header, size = {}, hidden * rank
    for number, (side, shape) in enumerate({"A": [rank, hidden], "B": [hidden, rank]}.items()):
        name = f"base_model.model.model.layers.{layer}.self_attn.q_proj.lora_{side}.weight"
        header[name] = {"dtype": "U8", "shape": shape, "data_offsets": [number * size, (number + 1) * size]}
    text, config = json.dumps(header).encode(), {"peft_type": "LORA", "r": rank, "base_model_name_or_path": base}
    return {
        "adapter_config.json": json.dumps(config).encode(),
        "adapter_model.safetensors": len(text).to_bytes(8, "little") + text + fill * 2 * size,
    }


def tiny(repo: str, shards: int = 2) -> dict[str, bytes]:
    """The files of a repository. Like MiniMax-M2.5's, the shards count from 0 and name a total of one too many."""
    tensors = {
        f"model-{n:05}-of-{shards + 1:05}.safetensors": f"model.layers.0.mlp.experts.{n}.w1" for n in range(shards)
    }
    return {
        "config.json": json.dumps(STORED[repo]["config"]).encode(),
        INDEX: json.dumps({"weight_map": {tensor: name for name, tensor in tensors.items()}}).encode(),
        **{name: shard({tensor: 64}) for name, tensor in tensors.items()},
    }
