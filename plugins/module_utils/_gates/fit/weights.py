"""A checkpoint's bytes, by how vLLM spreads them over GPUs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from ..._spec.layout import Layout
from ..._weights.model_config import is_mtp_tensor
from ..._weights.safetensors import Header
from .geometry import Geometry

# Bytes by kind. Those of the layers for multi-token prediction are under `mtp_` and the kind.
Weights = Mapping[str, int]

# The first that matches decides. The rest is `split`.
KINDS = {
    "vision": r"vision|visual|projector|patch_merge|audio",
    "embeddings": r"embed_tokens|lm_head|shared_head\.head|word_embeddings|^(backbone\.embeddings|embed|head)\.",
    "whole": r"norm|\.gate\.|router|e_score|q_a_proj|kv_a_proj|\.indexer\.|index_k_proj|eh_proj|(^|\.)fc\."
    r"|\.(wq_a|wkv|compressor|f_a_proj)\.|\.hc_|routed_expert_(up|down)_proj|_latent_proj",
    "experts": r"\.experts\.|\.moe\.(gate|up|down)_proj",
    "kv_heads": r"\.[kv]_proj\.",
}
PATTERNS = {kind: re.compile(pattern) for kind, pattern in KINDS.items()}
EXPERT_NUMBER = re.compile(r"\.experts\.\d+")


def tally(headers: Iterable[Header], layers: int | None) -> dict[str, int]:
    # A tensor counts once, even where a repository holds two sets of shards.
    extents = {name: tensor["data_offsets"] for header in headers for name, tensor in header.items()}
    # One layer's experts are alike, which leaves a few thousand names to classify out of 200,000.
    by_name: Counter[str] = Counter()
    for name, (begin, end) in extents.items():
        by_name[EXPERT_NUMBER.sub(".experts.0", name)] += end - begin
    by_kind: Counter[str] = Counter()
    for name, count in by_name.items():
        kind = next((kind for kind, pattern in PATTERNS.items() if pattern.search(name)), "split")
        by_kind[f"mtp_{kind}" if kind != "vision" and is_mtp_tensor(name, layers) else kind] += count
    return dict(by_kind)


def from_total(total: int, geometry: Geometry | None) -> dict[str, int]:
    """Without headers, only the experts' share can be told, from their part of the parameters."""
    if not geometry or not geometry.experts:
        return {"split": total}
    experts = geometry.layers * 3 * geometry.experts * geometry.expert_width
    rest = geometry.layers * 2 * (geometry.heads + geometry.kv_heads) * geometry.head_dim + 2 * geometry.vocabulary
    share = total * experts // (experts + rest)
    return {"experts": share, "split": total - share}


def per_gpu(
    weights: Weights, geometry: Geometry | None, layout: Layout, *, mtp: bool = False, vision_shards: int = 0
) -> dict[str, float]:
    """The bytes of each kind on the fullest GPU. `vision_shards` is 0 if that part is not loaded."""
    layers = geometry.layers if geometry else layout.pp
    stage = -(-layers // layout.pp) / layers
    shares = {
        # vLLM spreads experts over the data-parallel ranks too, with or without expert parallel.
        "experts": 1 / (layout.tp * layout.dp),
        "split": 1 / layout.tp,
        "kv_heads": 1 / min(layout.tp, geometry.kv_heads if geometry else layout.tp),
        "whole": 1.0,
    }
    held = {
        kind: share * (stage * weights.get(kind, 0) + mtp * weights.get(f"mtp_{kind}", 0))
        for kind, share in shares.items()
    }
    is_tied = bool(geometry and geometry.text.get("tie_word_embeddings"))
    held["embeddings"] = weights.get("embeddings", 0) / layout.tp / (2 if layout.pp > 1 and not is_tied else 1)
    held["vision"] = weights.get("vision", 0) / vision_shards if vision_shards else 0
    return {kind: count for kind, count in held.items() if count}
