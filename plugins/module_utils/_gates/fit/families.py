"""What each family's layers keep, as read in vLLM's source. A model type that is not here is not counted.

A familiar key proves nothing about another family, which may keep a state that its config does not give away.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Optional

from ..._weights.model_config import Config
from .caches import Attention, Compressed, Convolution, Kept, Latent, Recurrent
from .dimensions import MAX_LAYERS, Unknown, amount, listed, malformed, section, size, whole

Layers = list[Optional[Kept]]  # None for a layer that keeps nothing

# The chunk of the DeltaNet kernels.
DELTA_CHUNK = 64
WINDOW_STEP = ("sliding_window_pattern", "global_attn_every_n_layers")
KIMI_KEYS = ("num_heads", "head_dim", "short_conv_kernel_size")
SAVED_KIMI_KEYS = ("linear_num_heads", "linear_head_dim", "linear_conv_kernel_dim")
MAMBA_KEYS = ("mamba_n_heads", "mamba_d_head", "mamba_d_state", "mamba_n_groups", "mamba_d_conv")
NEMOTRON_KEYS = ("mamba_num_heads", "mamba_head_dim", "ssm_state_size", "n_groups", "conv_kernel")
NEMOTRON_LETTERS = {"M": "mamba", "*": "attention", "-": "mlp", "E": "moe"}
COMPRESSION = {"sliding_attention": 0, "compressed_sparse_attention": 4, "heavily_compressed_attention": 128}
FULL = ("full_attention", "attention", "indexed_attention", "deepseek_sparse_attention", "minimax_m3_sparse")
# Keys that change the cache, by how they begin. Only a family that names one as its own may have it.
TELLING_KEYS = (
    *("mamba_d_", "mamba_n_", "ssm_", "hybrid_override", "linear_attn", "linear_num", "layer_group_size"),
    *("num_kv_shared", "compress_rat", "index_kpool", "dsa_config", "block_configs", "per_layer_config", "use_cla"),
)


@dataclass(frozen=True)
class Family:
    layers: Callable[[Config], Layers]
    own_keys: tuple[str, ...] = ()
    defaults: Config = field(default_factory=dict)  # what transformers fills in where a config is silent
    predicts_in_window: bool = False  # its layers for multi-token prediction are sliding ones


def depth(text: Config) -> int:
    if pattern := listed(text, "layers_block_type"):
        return len(pattern)
    return whole("num_hidden_layers", size(text, "num_hidden_layers"), most=MAX_LAYERS)


def attention(text: Config) -> Attention:
    heads = size(text, "num_attention_heads")
    width = size(text, "head_dim", "attention_head_dim", default=max(1, size(text, "hidden_size") // heads))
    return Attention(size(text, "num_key_value_heads", "num_attention_groups", default=heads), width, width)


def full(text: Config) -> Attention | Latent:
    rank = amount(text, "kv_lora_rank")
    return Latent(rank, whole("qk_rope_head_dim", text.get("qk_rope_head_dim", 64), 0)) if rank else attention(text)


def _each(text: Config, key: str) -> list[Any]:
    """A list with an entry for each layer, or an empty one. Some go on into the layers for prediction."""
    found, layers = listed(text, key), depth(text)
    if 0 < len(found) < layers:
        raise malformed(key, found, f"a list with an entry for each of {layers} layers")
    return found[:layers]


def _named(names: list[Any], kinds: Mapping[str, Kept | None]) -> Layers:
    if unknown := [name for name in map(str, names) if name not in kinds]:
        raise Unknown(f"it has layers of the kind '{unknown[0][:40]}'")
    return [kinds[name] for name in names]


def _every(text: Config, step: int, between: str) -> list[str]:
    return [between if number % step else "full_attention" for number in range(1, depth(text) + 1)]


def _plain(text: Config) -> Layers:
    if not all(listed(text, "attn_type_list")):
        raise Unknown("it has lightning attention layers")
    # A window in every layer is counted as none: the cache's pages are the same, and only longer requests gain.
    names = _each(text, "layer_types") or _every(text, amount(text, *WINDOW_STEP) or 1, "sliding_attention")
    kinds: dict[str, Kept] = dict.fromkeys(FULL, full(text))
    if "sliding_attention" in names:
        kinds["sliding_attention"] = replace(attention(text), window=size(text, "sliding_window"))
    return _named(names, kinds)


def _interleaved(text: Config) -> Layers:
    """Where these configs are silent, the engine has a pattern of windows of its own."""
    if text.get("sliding_window") and not any(text.get(key) for key in ("layer_types", *WINDOW_STEP)):
        raise Unknown("its config does not say which layers have a window")
    return _plain(text)


def _mistral(text: Config) -> Layers:
    """params.json gives its windows as a pattern that repeats."""
    pattern = listed(text, "layer_types")
    return _plain({**text, "layer_types": [pattern[n % len(pattern)] for n in range(depth(text))]} if pattern else text)


def _llama4(text: Config) -> Layers:
    every = attention(text)
    chunked = replace(every, chunk=amount(text, "attention_chunk_size"))
    if has_rope := _each(text, "no_rope_layers"):
        return [chunked if each else every for each in has_rope]
    names = _every(text, size(text, "no_rope_layer_interval", default=4), "chunked_attention")
    return _named(names, {"full_attention": every, "chunked_attention": chunked})


def _gemma4(text: Config) -> Layers:
    """Its full layers have wider heads, and its last layers may read the caches of earlier ones."""
    local = replace(attention(text), window=size(text, "sliding_window"))
    width = size(text, "global_head_dim", default=512)
    heads = size(text, "num_global_key_value_heads", default=local.heads) if text.get("attention_k_eq_v") else 0
    names = _each(text, "layer_types") or _every(text, 6, "sliding_attention")
    kinds = {"full_attention": Attention(heads or local.heads, width, width), "sliding_attention": local}
    own = len(names) - whole("num_kv_shared_layers", amount(text, "num_kv_shared_layers"), 0, len(names) - 1)
    if not (changes := section(text, "per_layer_config")):
        return _named(names[:own], kinds)
    # As transformers saves it: what differs from the rest, by the layer's number.
    by_number = {key.lstrip("0") or "0": section(changes, key) for key in map(str, changes)}
    layers = [attention({**text, **by_number.get(str(number), {})}) for number in range(own)]
    return [replace(each, window=local.window * (name != "full_attention")) for each, name in zip(layers, names)]


def _mimo(text: Config) -> Layers:
    every = replace(attention(text), value=size(text, "v_head_dim", "head_dim"))
    local = Attention(
        heads=size(text, "swa_num_key_value_heads"),
        key=size(text, "swa_head_dim"),
        value=size(text, "swa_v_head_dim", "swa_head_dim"),
        window=size(text, "sliding_window_size", "sliding_window"),
    )
    return [local if each == 1 else every for each in _each(text, "hybrid_layer_pattern")]


def _searched(text: Config) -> Layers:
    """NVIDIA's models from an architecture search, in which many layers have lost their attention."""
    layers: Layers = []
    for block in _each(text, "block_configs"):
        if not isinstance(block, dict):
            raise malformed("an entry of block_configs", block, "an object")
        own = section(block, "attention")
        if own.get("window_length") or own.get("replace_with_linear"):
            raise Unknown("its blocks have windows or linear layers of their own")
        if not own.get("no_op"):
            heads = max(1, size(text, "num_attention_heads") // size(own, "n_heads_in_group"))
            layers.append(replace(attention(text), heads=heads))
    return layers


def _inkling(text: Config) -> Layers:
    local_ids = listed(text, "local_layer_ids")
    if not local_ids:
        raise Unknown("its config has no local_layer_ids")
    width, window = size(text, "swa_head_dim"), size(text, "sliding_window_size")
    local = Attention(size(text, "swa_num_key_value_heads"), width, width, window)
    every, kernel = attention(text), size(text, "sconv_kernel_size", "conv_kernel_size")
    layers: Layers = []
    for number in range(depth(text)):
        own = local if number in local_ids else every
        inputs = 2 * own.key + 2 * size(text, "hidden_size") // own.heads
        layers += [own, Convolution(own.heads, 1 << (inputs - 1).bit_length(), kernel)]
    return layers


def _deepseek4(text: Config) -> Layers:
    if any(COMPRESSION.get(name) != ratio for name, ratio in section(text, "compress_rates").items()):
        raise Unknown("it has compress_rates of its own")
    if ratios := _each(text, "compress_ratios"):
        return _named(list(map(str, ratios)), {str(ratio): Compressed(ratio) for ratio in COMPRESSION.values()})
    return _named(_each(text, "layer_types"), {name: Compressed(ratio) for name, ratio in COMPRESSION.items()})


def _gated_delta(text: Config, matrix_dtype: str = "auto") -> Layers:
    names = ("num_key_heads", "key_head_dim", "num_value_heads", "value_head_dim", "conv_kernel_dim")
    key_heads, key, heads, value, kernel = (size(text, f"linear_{name}") for name in names)
    state = Recurrent(heads, key * value, heads * value, kernel, key_heads, 2 * key, matrix_dtype, DELTA_CHUNK)
    step = size(text, "full_attention_interval", default=4)
    kinds: dict[str, Kept] = {"full_attention": attention(text), "linear_attention": state}
    return _named(_each(text, "layer_types") or _every(text, step, "linear_attention"), kinds)


def _qwen35(text: Config) -> Layers:
    return _gated_delta(text, str(text.get("mamba_ssm_dtype") or "auto"))


def _kimi_delta(heads: int, width: int, kernel: int) -> Recurrent:
    return Recurrent(heads, width * width, 3 * heads * width, kernel, matrix_dtype="float32", saves_every=DELTA_CHUNK)


def _kimi_linear(text: Config) -> Layers:
    """Its kda_layers count from 1, and transformers saves the same under other keys."""
    linear = section(text, "linear_attn_config")
    state = _kimi_delta(*(size(linear or text, name) for name in (KIMI_KEYS if linear else SAVED_KIMI_KEYS)))
    if names := _each(text, "layer_types"):
        return _named(names, {**dict.fromkeys(FULL, full(text)), "linear_attention": state})
    if not (recurrent := listed(linear, "kda_layers")):
        raise Unknown("its config has no kda_layers")
    return [state if number in recurrent else full(text) for number in range(1, depth(text) + 1)]


def _glm5_next(text: Config) -> Layers:
    return _kimi_linear({**text, "layer_types": _each(text, "layer_types") or _every(text, 4, "linear_attention")})


def _ling(text: Config) -> Layers:
    """Ling 2.5 and 2.6 have lightning attention, and Ling 3 has Kimi's delta attention."""
    heads, width, step = size(text, "num_attention_heads"), attention(text).key, size(text, "layer_group_size")
    names, architecture = _every(text, step, "linear_attention"), str(listed(text, "architectures")[:1])
    if "BailingMoeV3" in architecture:
        state = _kimi_delta(heads, width, size(text, "short_conv_kernel_size"))
        names = names[: len(names) // step * step] + ["full_attention"] * (len(names) % step)
    elif "BailingMoeV2_5" in architecture:
        state = Recurrent(heads, width * width, channels=0, kernel=1)
    else:
        raise Unknown("its architecture is neither Ling 2.5's nor Ling 3's")
    return _named(names, {"full_attention": full(text), "linear_attention": state})


def _mamba2(text: Config, keys: tuple[str, ...], matrix_dtype: str = "auto") -> Recurrent:
    heads, width, state, groups, kernel = (size(text, key) for key in keys)
    chunk = size(text, "mamba_chunk_size", "chunk_size", default=256)
    return Recurrent(heads, width * state, heads * width, kernel, groups, 2 * state, matrix_dtype, mamba2_chunk=chunk)


def _beside_mamba(text: Config, names: list[Any], state: Recurrent) -> Layers:
    others = {"mamba": state, "linear_attention": state, "mlp": None, "moe": None}
    return _named(names, {**dict.fromkeys(FULL, attention(text)), **others})


def _nemotron(text: Config) -> Layers:
    matrix_dtype = str(text.get("mamba_ssm_cache_dtype") or "float32")
    state = _mamba2(text, NEMOTRON_KEYS, matrix_dtype)
    names, letters = listed(text, "layers_block_type"), text.get("hybrid_override_pattern") or ""
    if not isinstance(letters, str) or (not names and letters and len(letters) != depth(text)):
        raise malformed("hybrid_override_pattern", letters, f"a letter for each of {depth(text)} layers")
    return _beside_mamba(text, names or [NEMOTRON_LETTERS.get(each, each) for each in letters], state)


def _granite(text: Config) -> Layers:
    return _beside_mamba(text, _each(text, "layer_types"), _mamba2(text, MAMBA_KEYS))


def _falcon(text: Config) -> Layers:
    """Every layer has both."""
    return [attention(text), _mamba2(text, MAMBA_KEYS)] * depth(text)


def _liquid(text: Config) -> Layers:
    state = Recurrent(0, 0, size(text, "conv_dim", "hidden_size"), size(text, "conv_L_cache"))
    if names := _each(text, "layer_types"):
        return _named(names, {"full_attention": attention(text), "conv": state})
    if not (attending := listed(text, "full_attn_idxs")):
        raise Unknown("its config has no layer_types")
    return [attention(text) if number in attending else state for number in range(depth(text))]


GEMMA3 = {"sliding_window_pattern": 6, "vocab_size": 262208, "max_position_embeddings": 131072, "head_dim": 256}
GEMMA3 |= {"num_attention_heads": 8, "num_key_value_heads": 4}
PLAIN_TYPES = """
    llama phi3 phi4mm granite granitemoe olmo2 smollm3 seed_oss gemma mimo
    qwen2 qwen2_moe qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text qwen3 qwen3_moe qwen3_vl_text qwen3_vl_moe_text
    glm glm4 glm4_moe glm4_moe_lite glm_moe_dsa glm4v glm4v_text glm4v_moe_text glm_ocr_text
    deepseek_v2 deepseek_v3 deepseek_v32 kimi_k2 mistral4 ministral3
    minimax_m2 minimax_m3 minimax_m3_text minimax_m3_vl minimax_m3_vl_text
    ernie4_5 ernie4_5_moe ernie4_5_moe_vl ernie4_5_vl_moe_text paddleocr_vl paddleocr_vl_text bailing_moe
    hunyuan_v1_dense hunyuan_v1_moe hunyuan_vl hunyuan_vl_text hy_v3
"""
FAMILIES = {
    name: family
    for names, family in {
        PLAIN_TYPES: Family(_plain),
        "gpt_oss olmo3 mellum laguna afmoe muse_glimmer_text": Family(_interleaved),
        "mistral mixtral ministral": Family(_mistral),
        "gemma2": Family(_plain, defaults={"sliding_window_pattern": 2}),
        "gemma3_text": Family(_plain, defaults=GEMMA3),
        "gemma4_text gemma4_unified_text": Family(_gemma4, ("num_kv_shared", "per_layer_config")),
        "llama4_text": Family(_llama4, defaults={"attention_chunk_size": 8192}),
        "mimo_v2 mimo_v2_flash": Family(_mimo, predicts_in_window=True),
        "step3p5 step3p7": Family(_interleaved, ("per_layer_config",), predicts_in_window=True),
        "nemotron-nas": Family(_searched, ("block_configs",)),
        "inkling_text": Family(_inkling),
        "deepseek_v4 deepseek_ref": Family(_deepseek4, ("compress_rat",)),
        "qwen3_next": Family(_gated_delta, ("linear_",)),
        "qwen3_5_text qwen3_5_moe_text": Family(_qwen35, ("linear_",)),
        "kimi_linear": Family(_kimi_linear, ("linear_",)),
        "glm5_next glm5_next_text": Family(_glm5_next, ("linear_", "index_kpool"), {"index_kpool": 16}),
        "bailing_hybrid": Family(_ling, ("linear_", "layer_group_size")),
        "nemotron_h": Family(_nemotron, ("mamba_", "ssm_", "hybrid_override")),
        "granitemoehybrid": Family(_granite, ("mamba_",)),
        "falcon_h1": Family(_falcon, ("mamba_", "ssm_")),
        "lfm2 lfm2_moe": Family(_liquid),
    }.items()
    for name in names.split()
}


def family_of(text: Config) -> Family:
    model_type = str(text.get("model_type"))[:40]
    if not (family := FAMILIES.get(model_type)):
        raise Unknown(f"the model type '{model_type}' is not one whose cache is known here")
    for key in map(str, text):
        if text.get(key) and key.startswith(TELLING_KEYS) and not key.startswith(family.own_keys):
            raise Unknown(f"its config has {key[:40]}, whose memory is not known here")
    return family
