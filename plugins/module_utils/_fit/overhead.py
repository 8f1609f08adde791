"""The memory that vLLM keeps out of the KV cache besides the weights. docs/fit.md gives each constant's origin."""

from __future__ import annotations

from dataclasses import dataclass

from .._engine import options
from .._host import topology
from .._release.layout import Layout
from .geometry import Geometry, size
from .settings import GIB, Settings

ACTIVATION_BYTES = 2
# Copies of the float32 logits that are alive at once while a full batch is sampled.
SAMPLER_COPIES, LEAN_SAMPLER_COPIES = 3.8, 1.8
OUTSIDE_TORCH = {"alone": 0.25 * GIB, "pcie": 1.0 * GIB, "nvlink": 2.0 * GIB}
CUDA_CONTEXT = 0.5 * GIB
GRAPHS_FIXED, GRAPHS_PER_LAYER, GRAPHS_WITH_PEERS = 0.6 * GIB, 0.012 * GIB, 1.5
MLA_PREFILL_TOKENS = 65536
# Requests' worth of context that sparse attention gathers keys for, and the room for its scores.
INDEXER_CONTEXTS, INDEXER_SCORES = 40, 0.5 * GIB


@dataclass(frozen=True)
class Overhead:
    sampler: float
    forward: float
    workspaces: float
    outside_torch: float
    graphs: float
    are_graphs_deducted: bool  # or else they take from what the utilization leaves

    @property
    def peak(self) -> float:
        """The forward pass has freed its tensors by the time the sampler runs."""
        return max(self.sampler, self.forward)


def estimate(geometry: Geometry, layout: Layout, settings: Settings) -> Overhead:
    tokens = settings.batched_tokens
    is_lean = settings.has_new_runner(has_experts=bool(geometry.experts))
    logits = min(settings.sequences, tokens) * geometry.vocabulary * 4
    # Gate, up and their product, beside the residual stream and the layer's input and output.
    widest = 3 * geometry.dense_width / layout.tp + 4 * geometry.hidden

    peers = layout.gpus_per_replica
    is_nvlink = settings.hardware.span(peers) == topology.DISTANCES["NV"]
    graphs = (GRAPHS_FIXED + GRAPHS_PER_LAYER * geometry.layers / layout.pp) * (GRAPHS_WITH_PEERS if peers > 1 else 1)
    return Overhead(
        sampler=logits * (LEAN_SAMPLER_COPIES if is_lean else SAMPLER_COPIES),
        forward=tokens * widest * ACTIVATION_BYTES,
        workspaces=_experts(geometry, layout, tokens) + _latent_attention(geometry, layout, settings),
        outside_torch=OUTSIDE_TORCH["alone" if peers == 1 else "nvlink" if is_nvlink else "pcie"],
        graphs=0 if options.is_on(settings.serve.get("enforce-eager")) else graphs,
        are_graphs_deducted=settings.deducts_graphs(has_experts=bool(geometry.experts)),
    )


def _experts(geometry: Geometry, layout: Layout, tokens: int) -> float:
    """Two buffers with a row for each token and chosen expert. Data-parallel ranks gather each other's tokens."""
    width = geometry.expert_width / (1 if layout.ep else layout.tp * layout.dp)
    row = max(width, geometry.hidden) + max(2 * width, geometry.hidden)
    return tokens * layout.dp * geometry.experts_per_token * row * ACTIVATION_BYTES


def _latent_attention(geometry: Geometry, layout: Layout, settings: Settings) -> float:
    if not geometry.latent:
        return 0
    if geometry.is_sparse_mla:
        keys = INDEXER_CONTEXTS * settings.context(geometry.context) * size(geometry.text, "index_head_dim")
        return keys + INDEXER_SCORES
    # Prefill expands the cached latents back into keys and values, a chunk at a time.
    expanded = size(geometry.text, "qk_nope_head_dim") + size(geometry.text, "v_head_dim")
    return MLA_PREFILL_TOKENS * geometry.heads / layout.tp * expanded * ACTIVATION_BYTES
