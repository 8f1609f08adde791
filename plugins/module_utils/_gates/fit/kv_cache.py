"""What a token and a request take in one GPU's KV cache, counted as vLLM pages it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import ceil

from ..._spec import options, versions
from ..._spec.layout import Layout
from . import paging
from .caches import Compressed, Recurrent
from .dimensions import Unknown
from .geometry import Geometry
from .pages import Pager
from .paging import Pages, Pool, Table
from .settings import Settings


@dataclass(frozen=True)
class Cache:
    per_token: float  # the cache's size over the tokens that vLLM logs for it
    per_request: float  # at the full context
    per_sequence: int  # the block that a model with recurrent layers needs for each of max-num-seqs, or 0
    arithmetic: str


def count(geometry: Geometry, draft: Geometry | None, layout: Layout, settings: Settings) -> Cache:
    if not (context := settings.context(geometry.context)):
        raise Unknown("neither the config nor max-model-len gives the context length")
    pager = Pager(geometry, draft, layout, settings)
    pool, said = _pool(geometry, pager.pages(), settings), " + ".join(pager.sums())
    if (shards := settings.context_shards) > 1:
        said += f", over {shards} context shards"
    smallest = min(table.tokens for table in pool.groups)
    if [(table.kind, groups) for table, groups in pool.groups.items()] == [("full", 1)]:
        per_token = pool.block_bytes / smallest / shards
        return Cache(per_token, per_token * context, 0, said)

    blocks: Counter[str] = Counter()
    for table, groups in pool.groups.items():
        blocks[table.kind] += groups * _blocks_of_request(table, context, pager)
    per_request = sum(blocks.values()) * pool.block_bytes
    is_by_request = settings.version >= versions.COUNTS_TOKENS_BY_REQUEST
    per_token = per_request / context if is_by_request else sum(pool.groups.values()) * pool.block_bytes / smallest
    taken = " + ".join(f"{number:,} {kind}" for kind, number in sorted(blocks.items()))
    said += f", so {context:,} tokens take {taken} blocks of {pool.block_bytes:,} B"
    return Cache(per_token, per_request, pool.block_bytes if geometry.keeps(Recurrent) else 0, said)


def _pool(geometry: Geometry, pages: Pages, settings: Settings) -> Pool:
    tables = {page.table for page in pages}
    is_turned_off = options.is_on(settings.serve.get("disable-hybrid-kv-cache-manager"))
    if is_turned_off or [table.kind for table in tables] == ["full"]:
        return paging.as_full_attention(pages)
    if geometry.keeps(Compressed) or any(table.kind == "ring" for table in tables):
        return paging.packed(pages)
    return paging.in_equal_pages(pages)


def _blocks_of_request(table: Table, context: int, pager: Pager) -> int:
    settings = pager.settings
    if table.kind == "ring":
        return 1
    if table.kind == "recurrent":
        return _states_of_request(table, context, pager) + settings.draft_tokens
    if table.kind == "full":
        return ceil(context / settings.context_shards / table.tokens)
    # Blocks behind the window are freed only once the batches that are under way have run.
    held = table.reach + settings.tokens_in_flight(pager.layout.pp)
    if table.kind == "chunked":
        return ceil(min(held, context) / table.tokens)
    return ceil(min(held - 1, context) / table.tokens) + 1


def _states_of_request(table: Table, context: int, pager: Pager) -> int:
    """Prefix caching holds the state at the last block's end beside the running one, and newer engines a third."""
    if pager.caches_every_state:
        return ceil(context / table.tokens)
    return 1 + pager.settings.caches_states + pager.settings.saves_states_in_prefill
