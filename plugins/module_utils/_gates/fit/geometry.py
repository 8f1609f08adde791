"""The dimensions of a model that decide its memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from ..._weights import model_config
from ..._weights.model_config import Config
from . import families
from .caches import Attention, Compressed, Kept, Latent
from .dimensions import Unknown, amount, listed, section, size, whole

__all__ = ["Geometry", "Unknown"]

Sort = TypeVar("Sort")

EXPERTS = ("n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts")
CHOSEN_EXPERTS = (
    *("num_experts_per_tok", "experts_per_token", "num_experts_per_token"),
    *("top_k_experts", "moe_top_k", "moe_topk", "moe_k"),
)
EXPERT_WIDTH = ("moe_intermediate_size", "expert_intermediate_size", "intermediate_size")
DENSE_WIDTH = ("dense_intermediate_size", "intermediate_size_mlp", "intermediate_size", "block_ff_dim")


@dataclass(frozen=True)
class Geometry:
    text: Config
    quantization: Config
    layers: int
    caches: Mapping[Kept, int]  # how many layers keep each
    predictor: Kept  # what a layer for multi-token prediction keeps
    hidden: int
    vocabulary: int
    heads: int
    kv_heads: int
    head_dim: int
    latent: int  # what MLA caches for a token and layer; 0 without MLA
    dense_width: int  # 0 if every layer has experts
    experts: int
    expert_width: int
    expert_input: int  # less than `hidden` where the experts work on a projection
    experts_per_token: int
    context: int  # 0 if the config does not say, as a draft's need not

    @classmethod
    def of(cls, config: Config) -> Geometry:
        """Raises Unknown for what cannot be counted, and Refusal for numbers that no model can have."""
        text = model_config.text_part(config)
        family = families.family_of(text)
        text = {**family.defaults, **text}
        # Some families give these for each layer, or for text and then for images.
        text |= {key: text[key][0] for key in (*EXPERTS, *CHOSEN_EXPERTS, *EXPERT_WIDTH) if _is_filled(text.get(key))}
        layers, hidden, heads = families.depth(text), size(text, "hidden_size"), size(text, "num_attention_heads")
        caches = Counter(filter(None, family.layers(text)))
        attending = [kept for kept in caches if isinstance(kept, (Attention, Latent, Compressed))]
        if not attending:
            raise Unknown("its config lists no layer of attention")
        first, experts = attending[0], amount(text, *EXPERTS)
        has_dense = not experts or text.get("first_k_dense_replace") or text.get("dense_intermediate_size")
        return cls(
            text=text,
            quantization=model_config.quantization(config),
            layers=layers,
            caches=caches,
            predictor=_predictor(attending, is_local=family.predicts_in_window),
            hidden=hidden,
            vocabulary=size(text, "vocab_size"),
            heads=heads,
            kv_heads=first.heads if isinstance(first, Attention) else heads,
            head_dim=first.key if isinstance(first, Attention) else amount(text, "head_dim") or hidden // heads,
            latent=_latent(first, text),
            dense_width=amount(text, *DENSE_WIDTH) if has_dense else 0,
            experts=experts,
            expert_width=size(text, *EXPERT_WIDTH) if experts else 0,
            expert_input=amount(text, "routed_expert_hidden_size", "moe_latent_size") or hidden,
            experts_per_token=size(text, *CHOSEN_EXPERTS) if experts else 0,
            context=size(text, "max_position_embeddings", "model_max_length", default=0),
        )

    def keeps(self, sort: type[Sort]) -> list[Sort]:
        return [kept for kept in self.caches if isinstance(kept, sort)]

    @property
    def is_sparse_mla(self) -> bool:
        return bool(self.latent and self.text.get("index_topk"))

    @property
    def block_indexer(self) -> Config:
        """MiniMax-M3's sparse attention, or nothing."""
        found = section(self.text, "sparse_attention_config")
        if not found and self.text.get("index_block_size"):  # as transformers saves it
            marks = [name != "full_attention" for name in listed(self.text, "layer_types")]
            found = {
                "use_sparse_attention": any(marks),
                "sparse_attention_freq": marks,
                "sparse_index_dim": self.text.get("index_head_dim"),
                "sparse_block_size": self.text["index_block_size"],
            }
        return found if found.get("use_sparse_attention") else {}

    @property
    def weight_block(self) -> int:
        """The side of the square blocks that FP8 weights share a scale in, or 0."""
        shape = listed(self.quantization, "weight_block_size")
        side = whole("weight_block_size", shape[0]) if shape else 0
        return side if side > 1 else 0


def _is_filled(value: object) -> bool:
    return isinstance(value, list) and bool(value)


def _latent(kept: Kept, text: Config) -> int:
    if isinstance(kept, Latent):
        return kept.rank + kept.rope
    return size(text, "head_dim") if isinstance(kept, Compressed) else 0


def _predictor(attending: list[Attention | Latent | Compressed], *, is_local: bool) -> Kept:
    if isinstance(attending[0], Compressed):
        return Compressed(0)
    local = {kept: isinstance(kept, Attention) and bool(kept.window or kept.chunk) for kept in attending}
    return next((kept for kept in attending if local[kept] == is_local), attending[0])
