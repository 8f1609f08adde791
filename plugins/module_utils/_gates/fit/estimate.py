"""Whether one layout of a model fits on a host's cards, with the arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._base.checks import Check, check
from ..._spec import options, versions
from ..._spec.layout import Layout
from ..._weights import model_config
from . import division, known_bad, kv_cache, overhead, weights
from .checkpoint import Checkpoint
from .geometry import Geometry, Unknown
from .settings import GIB, Settings

# The error that docs/fit.md shows. Closer to the limit than this, only the start can tell.
MARGIN_BYTES = 1.5 * GIB
# Of the blocks that are counted here, the least that a reported start has had.
SURE_SHARE_OF_BLOCKS = 0.75
# On a card that it shares, a model gets a KV cache for one whole context, or for so many tokens if they take little.
SHARING_TOKENS, MOST_FOR_SHARING = 131_072, 8 * GIB
# Beside the weights of a model whose memory is not counted, such as an encoder.
UNCOUNTED_BYTES = 4 * GIB
SMALLER = "Use more GPUs, a lower max-model-len, kv-cache-dtype: fp8, or a smaller checkpoint."
NOT_COUNTED = ("cpu-offload-gb", "quantization-config", "num-gpu-blocks-override", "use-replayssm")
START_DECIDES = "The start will tell, and a failed one is rolled back."


@dataclass
class Fit:
    layout: str
    gpus: int
    fits: bool | None = None
    confidence: str = "none"
    weights_gib_per_gpu: float | None = None
    kv_gib_per_gpu: float | None = None
    kv_bytes_per_token: int | None = None
    kv_tokens: int | None = None
    context: int | None = None
    users: float | None = None
    least_share: float | None = None  # of a card's memory, with which it could serve beside others
    arithmetic: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)


@dataclass(frozen=True)
class Estimator:
    model: Checkpoint
    draft: Checkpoint | None
    settings: Settings
    nodes: int = 1

    @property
    def geometry(self) -> Geometry | None:
        return self.model.geometry

    def fit(self, layout: Layout) -> Fit:
        fit, hardware, geometry = Fit(str(layout), layout.gpus), self.settings.hardware, self.geometry
        if layout.gpus > (offered := len(hardware.gpus) * self.nodes):
            detail = f"The layout {layout} needs {layout.gpus} GPUs, and there are {offered}."
            fit.checks.append(check("gpus", "fail", *hardware.shortage(detail)))
        fit.checks += self._spread(layout)
        if geometry:
            fit.checks += division.run(geometry, layout, self.settings)
            fit.checks += [*known_bad.run(geometry, self.settings), *self._context(geometry)]
        held = self._weights(fit, layout)
        try:
            fit.checks += self._memory(fit, layout, held)
        except Unknown as unknown:
            fit.checks.append(self._weights_alone(held, unknown))
            if held and hardware.memory_bytes:
                fit.least_share = _share(held + max(held / 2, UNCOUNTED_BYTES), hardware.memory_bytes)
        if any(each["status"] == "fail" for each in fit.checks):
            fit.fits = False
        return fit

    def _spread(self, layout: Layout) -> Iterator[Check]:
        if self.nodes == 1:
            return
        pipeline = Layout(tp=len(self.settings.hardware.gpus), pp=self.nodes)
        if flaw := layout.flaw_on(self.nodes):
            yield check("nodes", "fail", flaw, f"Choose one like {pipeline}.")
        elif layout.tp > layout.gpus // self.nodes or (layout.ep and layout.dp > 1):
            remedy = f"That needs InfiniBand or RoCE to be fast. {pipeline} sends far less."
            yield check("nodes", "warn", f"In {layout}, every layer's traffic crosses the network.", remedy)
        else:
            yield check("nodes", "pass", f"Each of {self.nodes} hosts takes {layout.gpus // self.nodes} GPUs.")

    def _weights(self, fit: Fit, layout: Layout) -> float:
        serve = self.settings.serve
        vision_shards = 1 if serve.get("mm-encoder-tp-mode") == "data" else layout.tp
        if options.is_on(serve.get("language-model-only")):
            vision_shards = 0
        parts = weights.per_gpu(
            self.model.weights, self.geometry, layout, mtp=self.settings.uses_mtp, vision_shards=vision_shards
        )
        if not parts:
            return 0
        if self.draft:
            parts["draft"] = sum(
                weights.per_gpu(self.draft.weights, self.draft.geometry, Layout(tp=layout.tp)).values()
            )
        # vLLM serves a float32 checkpoint in 16 bits, unless it is told otherwise.
        was_wide = "float32" in (self.model.config.get("torch_dtype"), self.model.config.get("dtype"))
        factor = 2 ** (int(str(serve.get("dtype")) in ("float32", "float")) - was_wide)
        if not model_config.quantization(self.model.config):
            parts = {kind: count * factor for kind, count in parts.items()}
        fit.weights_gib_per_gpu = round(sum(parts.values()) / GIB, 2)
        listed = " + ".join(f"{count / GIB:.2f} {kind}" for kind, count in parts.items())
        fit.arithmetic.append(f"Weights on one GPU: {listed} = {fit.weights_gib_per_gpu} GiB")
        return sum(parts.values())

    def _memory(self, fit: Fit, layout: Layout, held: float) -> list[Check]:
        settings, geometry = self.settings, Geometry.of(self.model.config)
        cache = kv_cache.count(geometry, Geometry.of(self.draft.config) if self.draft else None, layout, settings)
        fit.kv_bytes_per_token, fit.context = round(cache.per_token), settings.context(geometry.context)
        fit.arithmetic.append(f"KV for a token on one GPU: {cache.arithmetic} = {fit.kv_bytes_per_token:,} B")
        if not held:
            raise Unknown(f"{self.model.doubt.rstrip('.')}, and weights_bytes is not set")
        if self.draft and not self.draft.weights:
            raise Unknown(self.draft.doubt.rstrip("."))
        if not (total := settings.hardware.memory_bytes):
            raise Unknown("the card reports no memory of its own")
        for name in NOT_COUNTED:
            if settings.serve.get(name):
                raise Unknown(f"the effect of {name} is not counted")
        if settings.serve.get("quantization") and not geometry.quantization:
            raise Unknown("the size of weights that are quantized while they load is not counted")

        kept = overhead.estimate(geometry, layout, settings)
        room = self._room(fit, total, held, kept)
        fit.kv_gib_per_gpu = round(max(room, 0) / GIB, 2)
        # Each data-parallel rank has a cache of its own. vLLM logs one rank's.
        fit.kv_tokens = int(max(room, 0) / cache.per_token)
        fit.users = round(max(room, 0) / cache.per_request * layout.dp * layout.replicas, 2)
        fit.arithmetic.append(
            f"That is {fit.kv_tokens:,} tokens, or {fit.users:g} users of {fit.context:,} tokens each"
        )
        needed = cache.per_token if settings.fits_context_itself else cache.per_request
        fit.fits = room >= needed
        cached = max(needed, min(SHARING_TOKENS * cache.per_token, MOST_FOR_SHARING))
        fit.least_share = _share(settings.utilization * total - room + cached + MARGIN_BYTES, total)
        verdict = self._verdict(fit, room, needed)
        sequences = self._sequences(fit, room, cache.per_sequence) if verdict["status"] != "fail" else ()
        return [verdict, *sequences, *self._warm_up(total, kept)]

    def _room(self, fit: Fit, total: int, held: float, kept: overhead.Overhead) -> float:
        settings = self.settings
        parts = {
            "weights": held,
            "activations": kept.peak,
            "workspaces": kept.workspaces,
            "outside torch": kept.outside_torch,
            "CUDA graphs": kept.graphs if kept.are_graphs_deducted else 0,
        }
        budget, how = total * settings.utilization, f"{total / GIB:.2f} x {settings.utilization:g}"
        # These engines size the cache from what is free after warm-up, and leave a margin of it.
        whole_card = total - overhead.CUDA_CONTEXT - max(GIB, 0.75 * kept.peak)
        fixed = settings.count("kv-cache-memory-bytes", 0) or settings.count("kv-cache-memory", 0)
        if fixed or (settings.measures_free_memory and whole_card < budget):
            budget, how = whole_card, f"{total / GIB:.2f} - {(total - whole_card) / GIB:.2f} context and margin"
        room = budget - sum(parts.values())
        listed = " - ".join(f"{count / GIB:.2f} {name}" for name, count in parts.items() if count)
        fit.arithmetic.append(
            f"KV cache under vLLM {versions.spelled(settings.version)}: {how} - {listed} = {room / GIB:.2f} GiB"
        )
        if fixed:
            fit.arithmetic.append(f"kv-cache-memory-bytes asks for {fixed / GIB:.2f} GiB of that")
            return fixed if fixed <= room + MARGIN_BYTES else room - fixed
        return room

    def _verdict(self, fit: Fit, room: float, needed: float) -> Check:
        doubts = [each.doubt for each in (self.model, self.draft) if each and each.doubt]
        if self.settings.version > versions.NEWEST_READ:
            doubts.append(f"The overheads are those of vLLM {versions.spelled(versions.NEWEST_READ)}.")
        fit.confidence = "medium" if doubts else "high"
        margin = MARGIN_BYTES * (2 if doubts else 1)
        fit.arithmetic.append(
            " ".join([f"Confidence is {fit.confidence}: expect an error of up to {margin / GIB:.1f} GiB.", *doubts])
        )
        left = (
            f"leaves {room / GIB:.1f} GiB a GPU for the KV cache"
            if room > 0
            else f"is {-room / GIB:.1f} GiB a GPU short"
        )
        detail = f"{fit.layout} {left}, and one request of {fit.context:,} tokens needs {needed / GIB:.1f} GiB."
        if room < needed - margin:
            return check("memory", "fail", detail, SMALLER)
        if room < needed + margin:
            return check("memory", "warn", f"{detail} That is within the estimate's error.", START_DECIDES)
        return check("memory", "pass", f"{detail} It holds {fit.kv_tokens:,} tokens.")

    def _sequences(self, fit: Fit, room: float, block: int) -> Iterator[Check]:
        """vLLM refuses to capture graphs for more sequences than it has blocks to keep their states in."""
        settings = self.settings
        if not block or settings.graph_mode != "FULL" or settings.version < versions.NEEDS_BLOCK_FOR_SEQUENCE:
            return
        blocks, wanted = int(max(room, 0) // block), settings.sequences
        detail = (
            f"A model with recurrent layers needs a cache block for each of its {wanted:,} sequences,"
            f" and {fit.layout} has room for {blocks:,} blocks of {block / 2**20:.1f} MiB."
        )
        sure = int(blocks * SURE_SHARE_OF_BLOCKS)
        remedy = f"Lower max-num-seqs to {1 << max(sure.bit_length() - 1, 0)}."
        fit.fits = fit.fits and wanted <= blocks
        if wanted * block > room + MARGIN_BYTES:
            yield check("sequences", "fail", detail, remedy)
        elif wanted > sure:
            yield check("sequences", "warn", f"{detail} That is within the estimate's error.", remedy)
        else:
            yield check("sequences", "pass", detail)

    def _weights_alone(self, held: float, unknown: Unknown) -> Check:
        total = self.settings.hardware.memory_bytes
        shrinks = any(
            self.settings.serve.get(name) for name in ("cpu-offload-gb", "quantization", "quantization-config")
        )
        if total and held > total and not shrinks:
            detail = f"The weights alone take {held / GIB:.1f} GiB of a GPU that has {total / GIB:.1f}."
            return check("memory", "fail", detail, "Use more GPUs or a smaller checkpoint.")
        return check("memory", "warn", f"Whether it fits is not known: {unknown}.", START_DECIDES)

    def _context(self, geometry: Geometry) -> Iterator[Check]:
        context = self.settings.context(geometry.context)
        if not 0 < geometry.context < context or str(self.settings.env.get("VLLM_ALLOW_LONG_MAX_MODEL_LEN")) == "1":
            return
        ropes = (geometry.text.get(key) for key in ("rope_scaling", "rope_parameters"))
        may_stretch = any(isinstance(rope, dict) and rope.get("factor") for rope in ropes)
        detail = f"max-model-len is {context:,}, and the model has {geometry.context:,} positions."
        yield check(
            "context", "warn" if may_stretch or "model_max_length" in geometry.text else "fail", detail, "Lower it."
        )

    def _warm_up(self, total: int, kept: overhead.Overhead) -> Iterator[Check]:
        """The sampler runs again once the cache is allocated and the graphs are captured."""
        settings = self.settings
        spare = total * (1 - settings.utilization) - overhead.CUDA_CONTEXT
        wanted = kept.sampler + (0 if kept.are_graphs_deducted else kept.graphs)
        if wanted > spare and not settings.measures_free_memory:
            detail = (
                f"Warming up the sampler for {settings.sequences} sequences takes up to {wanted / GIB:.1f} GiB,"
                f" and {max(spare, 0) / GIB:.1f} GiB lie outside vLLM's budget."
            )
            yield check("warm_up", "warn", detail, "Lower max-num-seqs or gpu-memory-utilization.")


def _share(needed: float, total: float) -> float:
    return math.ceil(100 * needed / total) / 100
