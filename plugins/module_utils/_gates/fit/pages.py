"""The page that each layer takes on one GPU, in a layout and a number format."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from math import ceil, lcm

from ..._spec import options, versions
from ..._spec.layout import Layout
from .caches import INDEXED_RATIO, Attention, Compressed, Convolution, Kept, Latent, Recurrent
from .dimensions import Unknown, amount, listed, size
from .geometry import Geometry
from .paging import Kind, Page, Table
from .settings import Settings

VALUE_BYTES = {"float32": 4, "float": 4, "bfloat16": 2, "float16": 2, "half": 2, "auto": 2}
FP8 = ("fp8", "fp8_e4m3", "fp8_e5m2", "fp8_inc", "fp8_ds_mla")
SCALE_BYTES, VALUES_PER_SCALE = 4, 128
FP4_VALUES_PER_SCALE = 32
PACKED_ROPE_BYTES = 128  # also in a model that has no rotary values
DEFAULT_BLOCK, HYBRID_MLA_BLOCK = 16, 128
# DeepSeek-V4's sizes are fixed by its kernels.
COMPRESSED_BLOCK, WINDOW_BLOCK, PACKED_LATENT = 256, 64, 584
PACKED_ALIGNMENT, PLAIN_ALIGNMENT = 576, 512
# By ratio: the tokens in a block of the compressor's own state, and how many compressed tokens one token feeds.
COMPRESSOR = {4: (4, 2), 128: (8, 1)}


def dtype(geometry: Geometry, settings: Settings) -> str:
    """`auto` follows the checkpoint's own scheme for the cache, if it has one."""
    asked = str(settings.serve.get("kv-cache-dtype", "auto"))
    if asked != "auto":
        return asked
    scheme = geometry.quantization.get("kv_cache_scheme") or geometry.quantization.get("kv_cache_quant_algo")
    if scheme:
        is_eight_bits = scheme.get("num_bits") == 8 if isinstance(scheme, dict) else str(scheme).lower() == "fp8"
        return "fp8" if is_eight_bits else f"the checkpoint's {scheme}"
    if geometry.is_sparse_mla and settings.generation == 12:
        return "fp8"  # the only sparse kernel for these cards has no other format
    return str(settings.serve.get("dtype", "auto"))


@dataclass(frozen=True)
class Pager:
    geometry: Geometry
    draft: Geometry | None
    layout: Layout
    settings: Settings

    def pages(self) -> Counter[Page]:
        """Of the fullest pipeline stage."""
        block = self._block()
        found: Counter[Page] = Counter()
        for kept, layers in self._layers().items():
            for page in self._pages_of(kept, block):
                found[page] += layers
        if (indexers := self._indexers()) and not self.geometry.keeps(Compressed):
            for page in self._indexer_pages(block):
                found[page] += indexers
        for kept, layers in self.draft.caches.items() if self.draft else ():
            for page in self._draft_pages(kept, block):
                found[page] += layers
        return found

    def sums(self) -> list[str]:
        """What each kind of layer keeps, for the reader."""
        said = [f"{layers} layers x {self._spelled(kept)}" for kept, layers in self._layers().items()]
        if indexers := self._indexers():
            said.append(f"{indexers} indexers x {self._indexer_bytes()} B")
        for kept, layers in self.draft.caches.items() if self.draft else ():
            said.append(f"the draft's {layers} x {self._spelled(kept)}")
        return said

    @property
    def caches_every_state(self) -> bool:
        is_mamba2 = any(state.mamba2_chunk for state in self.geometry.keeps(Recurrent))
        return self.settings.caches_every_state(is_mamba2=is_mamba2)

    def _layers(self) -> Counter[Kept]:
        layers = Counter({kept: ceil(count / self.layout.pp) for kept, count in self.geometry.caches.items()})
        if self.settings.uses_mtp:
            layers[self.geometry.predictor] += 1
        return layers

    def _block(self) -> int:
        """With recurrent layers, a block grows until an attention layer's page holds one state."""
        if self.geometry.keeps(Compressed):
            return COMPRESSED_BLOCK
        block = self.settings.count("block-size", DEFAULT_BLOCK)
        if not (states := self.geometry.keeps(Recurrent)):
            return block
        step = max(block, HYBRID_MLA_BLOCK) if self.geometry.latent else block
        if self.settings.saves_states_in_prefill:
            step = lcm(step, states[0].saves_every)
        if self.caches_every_state:
            step = lcm(step, states[0].mamba2_chunk)
        token = self._token_bytes(self.geometry.predictor)
        for kept in self.draft.keeps(Attention) if self.draft and not self.geometry.latent else ():
            token = lcm(token, self._token_bytes(kept)) if self._token_bytes(kept) > token else token
        return step * ceil(self._state_bytes(states[0]) / (step * token))

    def _draft_pages(self, kept: Kept, block: int) -> list[Page]:
        """A draft's windows, and its plain attention beside Kimi's hybrid layers, fit into the model's own pages."""
        is_hybrid = bool(self.geometry.keeps(Recurrent))
        if not (isinstance(kept, Attention) and (kept.window or (is_hybrid and self.geometry.latent))):
            return self._pages_of(kept, block)
        if is_hybrid:
            fitting = block * self._token_bytes(self.geometry.predictor) // self._token_bytes(kept)
            block = min(block, max(DEFAULT_BLOCK, fitting // DEFAULT_BLOCK * DEFAULT_BLOCK))
        return [replace(page, decides_groups=False) for page in self._pages_of(kept, block)]

    def _pages_of(self, kept: Kept, block: int) -> list[Page]:
        if isinstance(kept, Recurrent):
            return [Page(Table("recurrent", block), self._state_bytes(kept))]
        if isinstance(kept, Compressed):
            return self._compressed_pages(kept.ratio)
        token = self._token_bytes(kept)
        if isinstance(kept, Convolution):
            return [Page(Table("sliding", kept.kernel, kept.kernel), kept.kernel * token)]
        if isinstance(kept, Latent):
            return [Page(Table("full", block), block * token, can_be_padded=False)]
        kind: Kind = "sliding" if kept.window else "chunked" if kept.chunk else "full"
        return [Page(Table(kind, block, kept.window or kept.chunk), block * token)]

    @property
    def _width(self) -> int:
        name = dtype(self.geometry, self.settings)
        if name not in (*VALUE_BYTES, *FP8):
            raise Unknown(f"the size of a cache in {name[:60]} is not known here")
        return VALUE_BYTES.get(name, 1)

    def _share(self, heads: int) -> int:
        """With more GPUs than heads, each keeps a copy of one."""
        return max(1, heads // self.layout.tp)

    def _token_bytes(self, kept: Kept) -> int:
        if isinstance(kept, Attention):
            return self._share(kept.heads) * (kept.key + kept.value) * self._width
        if isinstance(kept, Convolution):
            return self._share(kept.heads) * kept.width * 2
        if not isinstance(kept, Latent):
            raise Unknown("it has no layer of attention")
        is_plain = self.settings.generation == 10 and dtype(self.geometry, self.settings) != "fp8_ds_mla"
        if self.geometry.is_sparse_mla and self._width == 1 and not is_plain:
            return _scaled(kept.rank) + PACKED_ROPE_BYTES
        return (kept.rank + kept.rope) * self._width

    def _state_bytes(self, state: Recurrent) -> int:
        serve, tp = self.settings.serve, self.layout.tp
        window_dtype = str(serve.get("mamba-cache-dtype", "auto"))
        window_dtype = str(serve.get("dtype", "auto")) if window_dtype == "auto" else window_dtype
        asked = (str(serve.get("mamba-ssm-cache-dtype", "auto")), state.matrix_dtype, window_dtype)
        matrix_dtype = next((name for name in asked if name != "auto"), "auto")
        if unknown := {window_dtype, matrix_dtype} - set(VALUE_BYTES):
            raise Unknown(f"the size of a recurrent state in {min(unknown)[:40]} is not known here")
        channels = ceil(state.channels / tp) + self._share(state.groups) * state.group_channels
        window = channels * (state.kernel - 1 + self.settings.draft_tokens) * VALUE_BYTES[window_dtype]
        return max(1, window + ceil(state.heads / tp) * state.matrix * VALUE_BYTES[matrix_dtype])

    def _compressed_pages(self, ratio: int) -> list[Page]:
        text, settings = self.geometry.text, self.settings
        is_packed = settings.generation == 12 or settings.attention_backend != "FLASHINFER_MLA_SPARSE_DSV4"
        latent = PACKED_LATENT if is_packed else self.geometry.latent * self._width
        alignment = PACKED_ALIGNMENT if is_packed else PLAIN_ALIGNMENT

        def page(table: Table, content: int) -> Page:
            return Page(table, alignment * ceil(content / alignment), can_be_padded=False)

        found = [page(Table("sliding", WINDOW_BLOCK, size(text, "sliding_window")), WINDOW_BLOCK * latent)]
        parts = [(self.geometry.latent, latent)] if ratio else []
        parts += [(size(text, "index_head_dim"), self._indexer_bytes())] if ratio == INDEXED_RATIO else []
        for values, stored in parts:
            tokens, overlap = COMPRESSOR[ratio]
            found.append(page(Table("full", COMPRESSED_BLOCK), COMPRESSED_BLOCK // ratio * stored))
            # Values and their scores, in float32.
            found.append(page(Table("sliding", tokens, overlap * ratio), tokens * overlap * values * 2 * 4))
        return found

    def _indexers(self) -> int:
        """Sparse attention keeps one more key for each token, which every GPU holds whole."""
        geometry = self.geometry
        if geometry.keeps(Compressed):
            return self._layers()[Compressed(INDEXED_RATIO)]
        if geometry.is_sparse_mla and geometry.keeps(Recurrent):
            layers = geometry.caches[geometry.predictor]
        elif geometry.is_sparse_mla:
            is_sharing = self.settings.version >= versions.SKIPS_INDEXERS
            layers = _layers_with_indexer(geometry) if is_sharing else geometry.layers
        elif sparse := geometry.block_indexer:
            marks = listed(sparse, "sparse_attention_freq")
            layers = sum(map(bool, marks[: geometry.layers])) if marks else geometry.layers
        else:
            return 0
        return ceil(layers / self.layout.pp) + self.settings.uses_mtp

    def _indexer_bytes(self) -> int:
        asked = self.settings.mapping("attention-config")
        if sparse := self.geometry.block_indexer:
            return size(sparse, "sparse_index_dim") * (1 if asked.get("indexer_kv_dtype") in FP8 else 2)
        values = size(self.geometry.text, "index_head_dim")
        is_fp4 = asked.get("indexer_kv_dtype") == "mxfp4" or options.is_on(asked.get("use_fp4_indexer_cache"))
        return ceil(values / 2) + values // FP4_VALUES_PER_SCALE if is_fp4 else _scaled(values)

    def _indexer_pages(self, block: int) -> list[Page]:
        """An indexer that pools its keys has a ring for those of the pool that is still open."""
        pooled = amount(self.geometry.text, "index_kpool") or 1
        keys = Page(Table("full", block), ceil(block / pooled) * self._indexer_bytes(), can_be_padded=False)
        if pooled == 1:
            return [keys]
        ring = pooled << (ceil((pooled + self.settings.draft_tokens) / pooled) - 1).bit_length()
        return [keys, Page(Table("ring", ring), ring * 2 * size(self.geometry.text, "index_head_dim") * 2)]

    def _spelled(self, kept: Kept) -> str:
        if isinstance(kept, Recurrent):
            return f"a state of {self._state_bytes(kept):,} B a request"
        if isinstance(kept, Compressed):
            return "a window of latents" + (f" and one for {kept.ratio} tokens" if kept.ratio else "")
        if isinstance(kept, Convolution):
            return f"{self._token_bytes(kept):,} B for the last {kept.kernel} tokens"
        if isinstance(kept, Latent):
            return f"{self._token_bytes(kept):,} B of latent, whole on every GPU"
        reach = f" within {kept.window or kept.chunk:,} tokens" if kept.window or kept.chunk else ""
        return f"K and V x {self._share(kept.heads)} heads x {(kept.key + kept.value) / 2:g} x {self._width} B{reach}"


def _scaled(values: int) -> int:
    """In FP8, with their scales."""
    return values + values // VALUES_PER_SCALE * SCALE_BYTES


def _layers_with_indexer(geometry: Geometry) -> int:
    text = geometry.text
    if pattern := text.get("index_topk_pattern"):
        letters = list(pattern[: geometry.layers]) if isinstance(pattern, str) else listed(text, "index_topk_pattern")
        return geometry.layers - letters[: geometry.layers].count("S")
    every = amount(text, "index_topk_freq") or 1
    offset = amount(text, "index_skip_topk_offset") if "index_skip_topk_offset" in text else 2
    return sum(max(layer - offset + 1, 0) % every == 0 for layer in range(geometry.layers))
