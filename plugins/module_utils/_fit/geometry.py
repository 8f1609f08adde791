"""The dimensions of a model that decide its memory."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

from .._engine import model_config
from .._engine.model_config import Config

# The model types whose caches this code can count. Another may keep a state that no familiar key gives away.
KNOWN_TYPES = frozenset(
    """
    llama mistral mixtral phi3 granite olmo2 smollm3 seed_oss gemma gemma2 gemma3_text gpt_oss
    qwen2 qwen2_moe qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text qwen3 qwen3_moe qwen3_vl_text qwen3_vl_moe_text
    qwen3_next qwen3_5_text qwen3_5_moe_text glm4 glm4_moe glm4_moe_lite glm_moe_dsa
    deepseek_v2 deepseek_v3 deepseek_v32 kimi_k2 minimax_m2 minimax_m3_text minimax_m3_vl
    """.split()  # noqa: SIM905
)
FOREIGN_KEYS = ("mamba_d_", "mamba_n_", "ssm_", "hybrid_override", "num_kv_shared", "compress_ratio", "block_configs")
# What transformers fills in where these configs are silent.
DEFAULTS: dict[str, Config] = {
    "gemma2": {"sliding_window_pattern": 2},
    "gemma3_text": {
        "sliding_window_pattern": 6,
        "vocab_size": 262208,
        "max_position_embeddings": 131072,
        "head_dim": 256,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
    },
}
LAYER_KINDS = {
    "full_attention": "full",
    "deepseek_sparse_attention": "full",
    "minimax_m3_sparse": "full",
    "sliding_attention": "sliding",
    "linear_attention": "linear",
}
MAX_LAYERS = 10_000


class Unknown(Exception):
    """The config describes something that this code cannot count."""


@dataclass(frozen=True)
class Geometry:
    text: Config
    quantization: Config
    layers: int
    kinds: dict[str, int]  # how many layers are `full`, `sliding` and `linear`
    hidden: int
    vocabulary: int
    heads: int
    kv_heads: int
    head_dim: int
    latent: int  # what MLA caches for a token and layer; 0 without MLA
    dense_width: int  # 0 if every layer has experts
    experts: int
    expert_width: int
    experts_per_token: int
    context: int  # 0 if the config does not say, as a draft's need not

    @classmethod
    def of(cls, config: Config) -> Geometry:
        text = model_config.text_part(config)
        model_type = str(text.get("model_type"))
        text = {**DEFAULTS.get(model_type, {}), **text}
        if model_type not in KNOWN_TYPES:
            raise Unknown(f"the model type '{model_type}' is not one whose cache is known here")
        if foreign := [key for key, value in text.items() if value and key.startswith(FOREIGN_KEYS)]:
            raise Unknown(f"its config has {foreign[0]}, whose memory is not known here")
        layers, hidden, heads = (size(text, key) for key in ("num_hidden_layers", "hidden_size", "num_attention_heads"))
        if layers > MAX_LAYERS:
            raise Unknown(f"its config has {layers} layers")
        experts = size(text, "n_routed_experts", "num_local_experts", "num_experts", default=0)
        has_dense = not experts or text.get("first_k_dense_replace") or text.get("dense_intermediate_size")
        rank = size(text, "kv_lora_rank", default=0)
        return cls(
            text=text,
            quantization=model_config.quantization(config),
            layers=layers,
            kinds=dict(Counter(_layer_kinds(text, layers))),
            hidden=hidden,
            vocabulary=size(text, "vocab_size"),
            heads=heads,
            kv_heads=size(text, "num_key_value_heads", default=heads),
            head_dim=size(text, "head_dim", default=hidden // heads),
            latent=rank + size(text, "qk_rope_head_dim") if rank else 0,
            dense_width=size(text, "dense_intermediate_size", "intermediate_size") if has_dense else 0,
            experts=experts,
            expert_width=size(text, "moe_intermediate_size", "intermediate_size") if experts else 0,
            experts_per_token=size(text, "num_experts_per_tok", "experts_per_token") if experts else 0,
            context=size(text, "max_position_embeddings", default=0),
        )

    @property
    def is_sparse_mla(self) -> bool:
        return bool(self.latent and self.text.get("index_topk"))

    @property
    def block_indexer(self) -> Config:
        """MiniMax-M3's sparse attention, or nothing."""
        found = self.text.get("sparse_attention_config")
        return found if isinstance(found, dict) and found.get("use_sparse_attention") else {}

    @property
    def weight_block(self) -> int:
        """The side of the square blocks that FP8 weights share a scale in, or 0."""
        shape = self.quantization.get("weight_block_size")
        return shape[0] if isinstance(shape, list) and shape and isinstance(shape[0], int) and shape[0] > 1 else 0


def size(text: Config, *keys: str, default: int | None = None) -> int:
    """The first of these keys that is set."""
    value: Any = next((text[key] for key in keys if text.get(key)), default)
    if not isinstance(value, int) or value < 0:
        raise Unknown(f"its config has no usable {keys[0]}")
    return value


def _layer_kinds(text: Config, layers: int) -> list[str]:
    if isinstance(listed := text.get("layer_types"), list) and len(listed) >= layers:
        if unknown := [kind for kind in map(str, listed) if kind not in LAYER_KINDS]:
            raise Unknown(f"it has layers of the kind '{unknown[0]}'")
        return [LAYER_KINDS[kind] for kind in listed[:layers]]
    if isinstance(listed := text.get("attn_type_list"), list) and not all(listed):
        raise Unknown("it has lightning attention layers")
    for key, between in {"full_attention_interval": "linear", "sliding_window_pattern": "sliding"}.items():
        if every := size(text, key, default=0):
            return [between if (number + 1) % every else "full" for number in range(layers)]
    # A window in every layer is counted as none: the cache's pages are the same, and only longer requests gain.
    return ["full"] * layers
