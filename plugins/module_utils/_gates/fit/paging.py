"""How vLLM shares one pool of equal blocks among layers that keep different things."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

from .dimensions import Unknown

Kind = Literal["full", "sliding", "chunked", "recurrent", "ring"]
# Kinds whose counts are closer than this are padded to one group each.
NEARLY_EQUAL = 1.5


@dataclass(frozen=True)
class Table:
    """Layers with an equal table can share blocks."""

    kind: Kind
    tokens: int  # in a block
    reach: int = 0  # of a window or chunk


@dataclass(frozen=True)
class Page:
    """One layer's part of a block."""

    table: Table
    size: int
    can_be_padded: bool = True
    decides_groups: bool = True


@dataclass(frozen=True)
class Pool:
    block_bytes: int
    groups: Mapping[Table, int]  # a request takes blocks of its own for each group


Pages = Mapping[Page, int]  # how many layers have each


def as_full_attention(pages: Pages) -> Pool:
    """One group, in which windows and chunks keep every token."""
    if any(page.table.kind in ("recurrent", "ring") for page in pages):
        raise Unknown("vLLM cannot give this model's layers pages of one size")
    tokens = max(page.table.tokens for page in pages)
    block = sum(layers * page.size * tokens // page.table.tokens for page, layers in pages.items())
    return Pool(block, {Table("full", tokens): 1})


def in_equal_pages(pages: Pages) -> Pool:
    """Smaller pages grow to the largest, and each kind's last group is padded with empty layers."""
    largest = max(page.size for page in pages)
    layers: Counter[Table] = Counter()
    deciding = set()
    for page, count in pages.items():
        table = page.table
        if largest % page.size == 0 and table.kind != "recurrent":
            table = replace(table, tokens=table.tokens * (largest // page.size))
        elif not page.can_be_padded:
            return as_full_attention(pages)
        layers[table] += count
        if page.decides_groups:
            deciding.add(table)
    fewest, most = min(layers[table] for table in deciding), max(layers[table] for table in deciding)
    group = most if most < NEARLY_EQUAL * fewest else fewest
    return Pool(group * largest, {table: ceil(count / group) for table, count in layers.items()})


def packed(pages: Pages) -> Pool:
    """Pages of several sizes lie side by side in a block, which is as large as the widest group."""
    sizes: defaultdict[Table, Counter[int]] = defaultdict(Counter)
    for page, count in pages.items():
        sizes[page.table][page.size] += count
    # Only a table with equally many layers of each size can be split into groups.
    repeats = {table: max(each.values()) for table, each in sizes.items() if len(set(each.values())) == 1}
    groups = dict.fromkeys(sizes, 1)
    if least := max((count for table, count in repeats.items() if len(sizes[table]) > 1), default=0):
        options = range(max(repeats.values()), least - 1, -1)
        group = min(options, key=lambda option: sum(-count % option for count in repeats.values()))
        groups.update({table: ceil(count / group) for table, count in repeats.items()})

    def width(table: Table, parts: int) -> int:
        return sum(size * ceil(count / parts) for size, count in sizes[table].items())

    # These are split until they are no wider than the others.
    yielding = ("recurrent", "ring") if least else ("recurrent", "ring", "sliding")
    layers = {table: sum(each.values()) for table, each in sizes.items()}
    widest = max(width(table, layers[table] if table.kind in yielding else groups[table]) for table in sizes)
    for table in sizes:
        if table.kind in yielding:
            groups[table] = max(groups[table], ceil(layers[table] / max(1, widest // next(iter(sizes[table])))))
    return Pool(max(width(table, parts) for table, parts in groups.items()), groups)
