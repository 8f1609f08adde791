"""A model's config.json, with the options that override it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._errors import Refusal
from . import options

Config = dict[str, Any]

# Real ones stay under 1 MiB and 8 levels.
MAX_BYTES = 16 << 20
MAX_DEPTH = 40
# ModelOpt checkpoints keep their quantization in this file.
QUANTIZATION_FILE = "hf_quant_config.json"
REMEDY = "Check that it is the model's own file, or use another revision."


def parse(name: str, text: bytes) -> Config:
    if len(text) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES >> 20} MiB.", REMEDY)
    try:
        config = json.loads(text)
    except RecursionError as error:
        raise Refusal(f"{name} has more than {MAX_DEPTH} levels.", REMEDY) from error
    except ValueError as error:
        raise Refusal(f"{name} is not JSON: {error}.", REMEDY) from error
    if not isinstance(config, dict):
        raise Refusal(f"{name} is not a JSON object.", REMEDY)
    level: list[Any] = [config]
    for _depth in range(MAX_DEPTH):
        inside = (each for value in level for each in (value.values() if isinstance(value, dict) else value))
        level = [each for each in inside if isinstance(each, (dict, list))]
    if level:
        raise Refusal(f"{name} has more than {MAX_DEPTH} levels.", REMEDY)
    return config


def read(folder: Path) -> Config:
    def load(path: Path) -> Config:
        with path.open("rb") as file:
            return parse(str(path), file.read(MAX_BYTES + 1))

    if not (folder / "config.json").is_file():
        raise Refusal(f"{folder} has no config.json.", "Name a model's folder or its Hub id.")
    beside = folder / QUANTIZATION_FILE
    return with_quantization(load(folder / "config.json"), load(beside) if beside.is_file() else {})


def with_quantization(config: Config, beside: Config) -> Config:
    if quantization(config) or not isinstance(beside.get("quantization"), dict):
        return config
    return {**config, "quantization_config": {"quant_method": "modelopt", **beside["quantization"]}}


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
