"""What one layer can keep for a request, in values, before a layout or a number format is chosen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

# The compressed layers of this ratio have an indexer.
INDEXED_RATIO = 4


@dataclass(frozen=True)
class Attention:
    """A key and a value for each token and KV head."""

    heads: int
    key: int
    value: int
    window: int = 0  # if it looks back only this far
    chunk: int = 0  # if it looks only within chunks of this length


@dataclass(frozen=True)
class Latent:
    """MLA's one vector for each token, which every GPU holds whole."""

    rank: int
    rope: int


@dataclass(frozen=True)
class Compressed:
    """A layer of DeepSeek-V4: a window of latents, and one more for every `ratio` tokens unless that is 0."""

    ratio: int


@dataclass(frozen=True)
class Recurrent:
    """One state for a whole request: a matrix for each head, and the last inputs of a convolution."""

    heads: int
    matrix: int
    channels: int
    kernel: int
    # Heads share keys in groups, each of which adds channels. Every GPU has a copy of a lone group.
    groups: int = 0
    group_channels: int = 0
    matrix_dtype: str = "auto"
    # With prefix caching, the kernels can save a state only at multiples of this many tokens.
    saves_every: int = 1
    mamba2_chunk: int = 0


@dataclass(frozen=True)
class Convolution:
    """Inkling's last few inputs of each KV head, which vLLM pages as a window."""

    heads: int
    width: int
    kernel: int


Kept = Union[Attention, Latent, Compressed, Recurrent, Convolution]
