"""What changed between vLLM's releases, as read in each one's source, for when there is no engine to ask."""

from __future__ import annotations

import re

from .._base.errors import Refusal

Version = tuple[int, int]

NEWEST_READ: Version = (0, 36)

SAMPLES_WITHOUT_SORTING: Version = (0, 17)
DEDUCTS_CUDA_GRAPHS: Version = (0, 20)  # and takes 0.92 of a card by default, not 0.9
NEEDS_BLOCK_FOR_SEQUENCE: Version = (0, 20)  # in a model with recurrent layers
COUNTS_TOKENS_BY_REQUEST: Version = (0, 21)
TAKES_GPU_UUIDS: Version = (0, 24)
SKIPS_INDEXERS: Version = (0, 24)
NEW_RUNNER_FOR_DENSE: Version = (0, 25)
RESERVES_BATCHES_IN_FLIGHT: Version = (0, 26)
CACHES_STATES: Version = (0, 28)  # prefix caching is on for recurrent layers too, and keeps only their last states
LARGER_BATCHES: Version = (0, 28)  # on cards of 160 GiB or more
LARGER_GRAPHS: Version = (0, 28)  # on B200 and B300
NEW_RUNNER: Version = (0, 29)
NEW_RUNNER_DEDUCTS_GRAPHS: Version = (0, 29)
REFINES_FP8_BLOCKS: Version = (0, 29)
NEW_RUNNER_TAKES_NGRAM: Version = (0, 32)
SHRINKS_INDEXER_WORKSPACE: Version = (0, 32)
SAVES_STATES_IN_PREFILL: Version = (0, 33)
MEASURES_FREE_MEMORY: Version = (0, 34)  # and takes the whole card by default
SIZES_GRAPHS_FOR_DRAFTS: Version = (0, 34)


def parse(text: str | None) -> Version:
    """A build that names no release, as the nightly or one made without git's tags, counts as the newest."""
    if not text or text == "nightly":
        return NEWEST_READ
    found = re.match(r"v?(\d{1,9})\.(\d{1,9})", text.strip())
    if not found:
        raise Refusal(f"'{text}' is not a version of vLLM.", "Write it like 0.35.0.")
    version = int(found[1]), int(found[2])
    return NEWEST_READ if version <= (0, 1) else version


def spelled(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
