"""A LoRA adapter, as PEFT saves one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base import bounded
from .._base.errors import Refusal
from . import model_config, safetensors

CONFIG_FILE = "adapter_config.json"
WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin", "adapter_model.pt")
REMEDY = "Name what PEFT's save_pretrained wrote for a LoRA."


@dataclass(frozen=True)
class Adapter:
    config: dict[str, Any]
    rank: int
    shapes: dict[str, list[int]]  # by tensor. Empty unless the weights are safetensors.

    @classmethod
    def read(cls, folder: Path) -> Adapter:
        path = folder / CONFIG_FILE
        if not path.is_file() or not any((folder / name).is_file() for name in WEIGHTS):
            raise Refusal(f"{folder} has no {WEIGHTS[0] if path.is_file() else CONFIG_FILE}.", REMEDY)
        config = model_config.parse(str(path), bounded.read_bytes(path))
        by_module = config.get("rank_pattern")
        ranks = [config.get("r"), *(by_module.values() if isinstance(by_module, dict) else [])]
        if config.get("peft_type", "LORA") != "LORA" or not all(map(_is_rank, ranks)):
            raise Refusal(f"{path} does not describe a LoRA with a rank.", REMEDY)
        header = safetensors.read(folder / WEIGHTS[0])[0] if (folder / WEIGHTS[0]).is_file() else {}
        return cls(config, max(map(int, map(str, ranks))), {name: each["shape"] for name, each in header.items()})

    @property
    def base(self) -> str:
        """The model that it was trained on, as the trainer named it."""
        return str(self.config.get("base_model_name_or_path") or "")


def _is_rank(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0
