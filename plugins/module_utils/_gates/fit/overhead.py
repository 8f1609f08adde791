"""The memory that vLLM keeps out of the KV cache besides the weights. docs/fit.md gives each constant's origin."""

from __future__ import annotations

from dataclasses import dataclass

from ..._host import topology
from ..._spec import versions
from ..._spec.layout import Layout
from .caches import INDEXED_RATIO, Compressed, Recurrent
from .dimensions import amount, size
from .geometry import Geometry
from .settings import GIB, Settings

ACTIVATION_BYTES = 2
# Copies of the float32 logits that are alive at once while a full batch is sampled.
SORTING_SAMPLER_COPIES, SAMPLER_COPIES, LEAN_SAMPLER_COPIES = 8.5, 3.8, 1.8
OUTSIDE_TORCH = {"alone": 0.25 * GIB, "pcie": 1.0 * GIB, "nvlink": 2.0 * GIB}
CUDA_CONTEXT = 0.5 * GIB
GRAPHS_FIXED, GRAPHS_PER_LAYER, GRAPHS_WITH_PEERS = 0.6 * GIB, 0.012 * GIB, 1.5
# Those figures are for this many batch sizes. A share of them does not depend on the number.
USUAL_GRAPH_SIZES, FIRST_GRAPH_SHARE = 51, 0.15
MOST_GRAPH_SIZES = 83  # the largest default, beyond which nothing backs a guess
MLA_PREFILL_TOKENS = 65536
# Requests' worth of context that sparse attention gathers keys for, and the room for its scores.
INDEXER_CONTEXTS, INDEXER_SCORES = 40, 0.5 * GIB
LONG_CONTEXT, LONG_INDEXER_CONTEXTS = 262144, 16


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
    is_plain = not (geometry.experts or geometry.keeps(Recurrent))
    copies = SAMPLER_COPIES if settings.version >= versions.SAMPLES_WITHOUT_SORTING else SORTING_SAMPLER_COPIES
    logits = min(settings.sequences, tokens) * geometry.vocabulary * 4
    # Gate, up and their product, beside the residual stream and the layer's input and output.
    widest = 3 * geometry.dense_width / layout.tp + 4 * geometry.hidden

    # The buffers are for all-reduce and all-gather. The stages of a pipeline only send to each other.
    peers = layout.tp * layout.dp
    is_nvlink = settings.hardware.span(layout.gpus_per_replica) == topology.DISTANCES["NV"]
    graphs = (GRAPHS_FIXED + GRAPHS_PER_LAYER * geometry.layers / layout.pp) * (GRAPHS_WITH_PEERS if peers > 1 else 1)
    graphs *= (
        FIRST_GRAPH_SHARE + (1 - FIRST_GRAPH_SHARE) * min(settings.graph_sizes, MOST_GRAPH_SIZES) / USUAL_GRAPH_SIZES
    )
    return Overhead(
        sampler=logits * (LEAN_SAMPLER_COPIES if settings.has_new_runner(is_plain=is_plain) else copies),
        forward=tokens * widest * ACTIVATION_BYTES,
        workspaces=_experts(geometry, layout, tokens) + _latent_attention(geometry, layout, settings),
        outside_torch=OUTSIDE_TORCH["alone" if peers == 1 else "nvlink" if is_nvlink else "pcie"],
        graphs=graphs if settings.graph_sizes else 0,
        are_graphs_deducted=settings.deducts_graphs(is_plain=is_plain),
    )


def _experts(geometry: Geometry, layout: Layout, tokens: int) -> float:
    """Two buffers with a row for each token and chosen expert. Data-parallel ranks gather each other's tokens."""
    width = geometry.expert_width / (1 if layout.ep else layout.tp * layout.dp)
    row = max(width, geometry.expert_input) + max(2 * width, geometry.expert_input)
    return tokens * layout.dp * geometry.experts_per_token * row * ACTIVATION_BYTES


def _latent_attention(geometry: Geometry, layout: Layout, settings: Settings) -> float:
    if not geometry.latent:
        return 0
    if geometry.is_sparse_mla:
        context = settings.context(geometry.context)
        is_shrunk = context > LONG_CONTEXT and settings.version >= versions.SHRINKS_INDEXER_WORKSPACE
        pooled = INDEXED_RATIO if geometry.keeps(Compressed) else amount(geometry.text, "index_kpool") or 1
        keys = (LONG_INDEXER_CONTEXTS if is_shrunk else INDEXER_CONTEXTS) * context / pooled
        return keys * size(geometry.text, "index_head_dim") + INDEXER_SCORES
    # Prefill expands the cached latents back into keys and values, a chunk at a time.
    expanded = amount(geometry.text, "qk_nope_head_dim") + amount(geometry.text, "v_head_dim")
    return MLA_PREFILL_TOKENS * geometry.heads / layout.tp * expanded * ACTIVATION_BYTES
