"""What changed between vLLM's releases, as read in each one's source, for when there is no engine to ask."""

from __future__ import annotations

import re

from .._errors import Refusal

Version = tuple[int, int]

NEWEST_READ: Version = (0, 35)

DEDUCTS_CUDA_GRAPHS: Version = (0, 20)  # and takes 0.92 of a card by default, not 0.9
COUNTS_TOKENS_BY_REQUEST: Version = (0, 21)
TAKES_GPU_UUIDS: Version = (0, 24)
SKIPS_INDEXERS: Version = (0, 24)
NEW_RUNNER_FOR_DENSE: Version = (0, 25)
LARGER_BATCHES: Version = (0, 28)  # on cards of 160 GiB or more
NEW_RUNNER: Version = (0, 29)
NEW_RUNNER_DEDUCTS_GRAPHS: Version = (0, 29)
REFINES_FP8_BLOCKS: Version = (0, 29)
NEW_RUNNER_TAKES_NGRAM: Version = (0, 32)
MEASURES_FREE_MEMORY: Version = (0, 34)  # and takes the whole card by default
SIZES_GRAPHS_FOR_DRAFTS: Version = (0, 34)


def parse(text: str | None) -> Version:
    """A build that names no release, as the nightly or one made without git's tags, counts as the newest."""
    if not text or text == "nightly":
        return NEWEST_READ
    found = re.match(r"v?(\d+)\.(\d+)", text.strip())
    if not found:
        raise Refusal(f"'{text}' is not a version of vLLM.", "Write it like 0.35.0.")
    version = int(found[1]), int(found[2])
    return NEWEST_READ if version <= (0, 1) else version


def spelled(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
