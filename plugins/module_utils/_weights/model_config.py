"""A model's config.json or Mistral's params.json, with the options that override it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from .._base import bounded
from .._base.errors import Refusal
from .._spec import options
from . import mistral_params

Config = dict[str, Any]

# Real ones stay under 1 MiB and 8 levels.
LIMITS = bounded.Limits(mebibytes=16, values=1_000_000, depth=40)
MAX_BYTES = LIMITS.size
INDEX = "model.safetensors.index.json"
MTP_MODULE = re.compile(r"(?:^|\.)(?:mtp|mtp_layers|mtp_block|nextn)[._]")
DECODER_LAYER = re.compile(r"(?:language_model\.)?(?:model\.)?(?:language_model\.)?layers\.(\d+)\.")
CONFIG_FILE, MISTRAL_FILE = "config.json", "params.json"
# ModelOpt checkpoints keep their quantization in this file.
QUANTIZATION_FILE = "hf_quant_config.json"
FILES = (CONFIG_FILE, MISTRAL_FILE, QUANTIZATION_FILE)
REMEDY = "Check that it is the model's own file, or use another revision."


def parse(name: str, text: bytes) -> Config:
    config = bounded.parse_json(name, text, LIMITS, REMEDY)
    if not isinstance(config, dict):
        raise Refusal(f"{name} is not a JSON object.", REMEDY)
    return config


def read(folder: Path) -> Config:
    def load(name: str) -> Config:
        return parse(str(folder / name), bounded.read_bytes(folder / name, LIMITS, REMEDY))

    config = assembled([name for name in FILES if (folder / name).is_file()], load)
    if config is None:
        raise Refusal(f"{folder} has no config.json or params.json.", "Name a model's folder or its Hub id.")
    return config


def assembled(names: Collection[str], load: Callable[[str], Config]) -> Config | None:
    """The config of a model that has these files, or None if none of them describes it."""
    if CONFIG_FILE in names:
        config = load(CONFIG_FILE)
    elif MISTRAL_FILE in names:
        config = mistral_params.translated(load(MISTRAL_FILE))
    else:
        return None
    beside = load(QUANTIZATION_FILE).get("quantization") if QUANTIZATION_FILE in names else None
    if quantization(config) or not isinstance(beside, dict):
        return config
    return {**config, "quantization_config": {"quant_method": "modelopt", **beside}}


def overridden(config: Config, serve: Mapping[str, Any]) -> Config:
    return merged(config, options.as_mapping("hf-overrides", serve.get("hf-overrides")))


def merged(base: Config, changes: Mapping[str, Any]) -> Config:
    result = dict(base)
    for key, value in changes.items():
        is_section = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if is_section else value
    return result


def text_part(config: Config) -> Config:
    """The language model's settings, which multimodal models and some drafts keep one level down."""
    if isinstance(config.get("thinker_config"), dict):
        config = {**config, **config["thinker_config"]}
    for key in ("text_config", "llm_config", "language_config", "transformer_layer_config"):
        if isinstance(config.get(key), dict):
            return {**config, **{name: value for name, value in config[key].items() if value is not None}}
    return config


def quantization(config: Config) -> Config:
    found = text_part(config).get("quantization_config")
    return found if isinstance(found, dict) else {}


def mtp_layers(config: Config) -> int:
    """How many layers for multi-token prediction the config declares."""
    text = text_part(config)
    keys = ("num_nextn_predict_layers", "num_mtp_modules", "mtp_num_hidden_layers", "num_mtp_layers")
    return next((text[key] for key in keys if isinstance(text.get(key), int) and text[key] > 0), 0)


def layer_count(config: Config) -> int | None:
    count = text_part(config).get("num_hidden_layers")
    return count if isinstance(count, int) else None


def is_mtp_tensor(name: str, layers: int | None) -> bool:
    """They are a module of their own, or layers numbered on from the model's last."""
    numbered = DECODER_LAYER.match(name)
    return bool(MTP_MODULE.search(name) or (numbered and layers and int(numbered[1]) >= layers))
