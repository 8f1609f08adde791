"""What a token and a request take in one GPU's KV cache, counted as vLLM pages it."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

from .._engine import versions
from .._release.layout import Layout
from .geometry import Geometry, Unknown, size
from .settings import Settings

VALUE_BYTES = {"float32": 4, "float": 4, "bfloat16": 2, "float16": 2, "half": 2, "auto": 2}
FP8 = ("fp8", "fp8_e4m3", "fp8_e5m2", "fp8_inc", "fp8_ds_mla")
SCALE_BYTES, VALUES_PER_SCALE = 4, 128
DEFAULT_BLOCK = 16


@dataclass(frozen=True)
class Cache:
    per_token: float  # the cache's size over the tokens that vLLM logs for it
    per_request: float  # at the full context
    arithmetic: str


def dtype(geometry: Geometry, settings: Settings) -> str:
    """`auto` follows the checkpoint's own scheme for the cache, if it has one."""
    asked = str(settings.serve.get("kv-cache-dtype", "auto"))
    if asked != "auto":
        return asked
    scheme = geometry.quantization.get("kv_cache_scheme") or geometry.quantization.get("kv_cache_quant_algo")
    if scheme:
        is_eight_bits = scheme.get("num_bits") == 8 if isinstance(scheme, dict) else str(scheme).lower() == "fp8"
        return "fp8" if is_eight_bits else f"the checkpoint's {scheme}"
    if geometry.is_sparse_mla and (settings.hardware.capability or 0) // 10 == 12:
        return "fp8"  # the only sparse kernel for these cards has no other format
    return str(settings.serve.get("dtype", "auto"))


def count(geometry: Geometry, draft: Geometry | None, layout: Layout, settings: Settings) -> Cache:
    cache_dtype = dtype(geometry, settings)
    one_layer, how = _layer(geometry, cache_dtype, layout, settings)
    kinds = {kind: ceil(number / layout.pp) for kind, number in geometry.kinds.items()}
    kinds["full"] = kinds.get("full", 0) + settings.uses_mtp
    if not (context := settings.context(geometry.context)):
        raise Unknown("neither the config nor max-model-len gives the context length")
    if set(kinds) == {"full"}:
        per_token: float = kinds["full"] * one_layer
        per_request, said = per_token * context, [f"{kinds['full']} layers x {how}"]
    else:
        per_token, per_request, grouping = _hybrid(geometry, kinds, one_layer, layout, settings)
        said = [f"{how} a layer, in {grouping}"]
    extra, how = _indexer(geometry, layout, settings)
    said += [how] if extra else []
    if draft:
        draft_layer, how = _layer(draft, cache_dtype, layout, settings)
        extra += draft.layers * draft_layer
        said.append(f"the draft's {draft.layers} x {how}")
    shards = settings.context_shards
    text = " + ".join(said) + (f", over {shards} context shards" if shards > 1 else "")
    return Cache((per_token + extra) / shards, (per_request + extra * context) / shards, text)


def _layer(geometry: Geometry, cache_dtype: str, layout: Layout, settings: Settings) -> tuple[int, str]:
    if cache_dtype not in (*VALUE_BYTES, *FP8):
        raise Unknown(f"the size of a cache in {cache_dtype} is not known here")
    width = VALUE_BYTES.get(cache_dtype, 1)
    if not geometry.latent:
        heads = max(1, geometry.kv_heads // layout.tp)  # with more GPUs than heads, each keeps a copy of one
        return 2 * heads * geometry.head_dim * width, f"K and V x {heads} heads x {geometry.head_dim} x {width} B"
    is_plain = (settings.hardware.capability or 0) // 10 == 10 and cache_dtype != "fp8_ds_mla"
    if geometry.is_sparse_mla and width == 1 and not is_plain:
        rank = size(geometry.text, "kv_lora_rank")
        packed = rank + rank // VALUES_PER_SCALE * SCALE_BYTES + (geometry.latent - rank) * 2
        return packed, f"{packed} B of packed FP8 latent, whole on every GPU"
    return geometry.latent * width, f"{geometry.latent} latent values x {width} B, whole on every GPU"


def _indexer(geometry: Geometry, layout: Layout, settings: Settings) -> tuple[int, str]:
    """Sparse attention keeps one more key for each token, which every GPU holds whole."""
    if geometry.is_sparse_mla:
        values = size(geometry.text, "index_head_dim")
        each = values + values // VALUES_PER_SCALE * SCALE_BYTES
        layers = _layers_with_indexer(geometry) if settings.version >= versions.SKIPS_INDEXERS else geometry.layers
    elif sparse := geometry.block_indexer:
        is_fp8 = settings.mapping("attention-config").get("indexer_kv_dtype") in FP8
        each = size(sparse, "sparse_index_dim") * (1 if is_fp8 else 2)
        listed = sparse.get("sparse_attention_freq")
        layers = sum(map(bool, listed[: geometry.layers])) if isinstance(listed, list) else geometry.layers
    else:
        return 0, ""
    layers = ceil(layers / layout.pp) + settings.uses_mtp
    return layers * each, f"{layers} indexers x {each} B"


def _layers_with_indexer(geometry: Geometry) -> int:
    if pattern := geometry.text.get("index_topk_pattern"):
        return geometry.layers - list(map(str, pattern))[: geometry.layers].count("S")
    every = size(geometry.text, "index_topk_freq", default=1)
    offset = size(geometry.text, "index_skip_topk_offset", default=2)
    return sum(max(layer - offset + 1, 0) % every == 0 for layer in range(geometry.layers))


def _hybrid(
    geometry: Geometry, kinds: dict[str, int], one_layer: int, layout: Layout, settings: Settings
) -> tuple[float, float, str]:
    """vLLM pages layers of one kind in groups of one size, and pads the last group of each kind."""
    kinds = {kind: number for kind, number in kinds.items() if number}
    fewest, most = min(kinds.values()), max(kinds.values())
    group = most if most < 1.5 * fewest else fewest
    groups = {kind: ceil(number / group) for kind, number in kinds.items()}

    context, block = settings.context(geometry.context), settings.count("block-size", DEFAULT_BLOCK)
    pages = {}
    if "linear" in kinds:
        # A page grows until it holds one request's recurrent state.
        block *= ceil(_recurrent_state(geometry, layout) / (one_layer * block))
        pages["linear"] = 1 + settings.draft_tokens
    pages["full"] = ceil(context / block)
    if "sliding" in kinds:
        in_use = size(geometry.text, "sliding_window") - 1 + settings.batched_tokens
        pages["sliding"] = ceil(min(in_use, context) / block) + 1

    per_request = sum(number * pages[kind] for kind, number in groups.items()) * block * group * one_layer
    is_by_request = settings.version >= versions.COUNTS_TOKENS_BY_REQUEST
    per_token = per_request / context if is_by_request else sum(groups.values()) * group * one_layer
    listed = " and ".join(f"{number} {kind}" for kind, number in sorted(groups.items()))
    return per_token, per_request, f"{listed} groups of {group} layers"


def _recurrent_state(geometry: Geometry, layout: Layout) -> float:
    """Of one Gated DeltaNet layer: its convolution's window and its matrix."""
    names = ("num_key_heads", "key_head_dim", "num_value_heads", "value_head_dim", "conv_kernel_dim")
    key_heads, key_dim, value_heads, value_dim, kernel = (size(geometry.text, f"linear_{name}") for name in names)
    window = (2 * key_heads * key_dim + value_heads * value_dim) * (kernel - 1) * 2
    matrix = value_heads * key_dim * value_dim * VALUE_BYTES.get(str(geometry.text.get("mamba_ssm_dtype")), 2)
    return (window + matrix) / layout.tp
