"""Mistral's params.json, in the words of a config.json."""

from __future__ import annotations

from typing import Any

NAMES = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "n_kv_heads": "num_key_value_heads",
    "tied_embeddings": "tie_word_embeddings",
}
EXPERT_NAMES = {
    "num_experts": "n_routed_experts",
    "num_shared_experts": "n_shared_experts",
    "expert_hidden_dim": "moe_intermediate_size",
}
# vLLM's, for a file that gives none.
CONTEXT = 128_000


def translated(params: dict[str, Any]) -> dict[str, Any]:
    """It has no `architectures`, which only the engine's own reading of the file can give."""
    config = {"max_position_embeddings": CONTEXT, **_renamed(params, NAMES)}
    config.update(_renamed(_section(params, "moe"), EXPERT_NAMES))
    config["model_type"] = _model_type(params)
    if quantization := _section(params, "quantization"):
        config["quantization_config"] = _quantization(quantization)
    if isinstance(windows := params.get("sliding_window"), list):  # a pattern that repeats over the layers
        config["sliding_window"] = next(filter(None, windows), None)
        config["layer_types"] = ["sliding_attention" if each else "full_attention" for each in windows]
    media = _section(params, "multimodal")
    if vision := _section(params, "vision_encoder") or _section(media, "vision_encoder_args"):
        config["vision_config"] = vision
    if audio := _section(_section(media, "whisper_model_args"), "encoder_args"):
        config["audio_config"] = audio
    return config


def _model_type(params: dict[str, Any]) -> str:
    if params.get("model_type") == "mamba":
        return "mamba"
    if params.get("dsa"):
        return "mistral_large_4"
    if params.get("qk_nope_head_dim"):
        return "deepseek_v3"
    return "mixtral" if params.get("moe") else "mistral"


def _quantization(given: dict[str, Any]) -> dict[str, Any]:
    if given.get("qformat_weight") != "fp8_e4m3":
        return given
    if given.get("qscheme_weight") != "BLOCK":
        return {"quant_method": "fp8"}
    return {"quant_method": "fp8", "weight_block_size": [given.get("block_size_out"), given.get("block_size_in")]}


def _section(params: dict[str, Any], name: str) -> dict[str, Any]:
    found = params.get(name)
    return found if isinstance(found, dict) else {}


def _renamed(params: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in params.items() if value is not None}
