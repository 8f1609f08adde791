"""How much of a card a release takes."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

OPTION = "gpu-memory-utilization"
IGNORE_THE_SHARE = ("kv-cache-memory-bytes", "kv-cache-memory", "num-gpu-blocks-override")
# What the services on one card may take together. Each also has a CUDA context, which lies outside its share.
WHOLE_CARD = 0.95
SMALLEST = 0.02


def share_in(serve: Mapping[str, Any]) -> float:
    """0 if the options name none, or if the memory does not follow from it."""
    if not any(serve.get(name) for name in IGNORE_THE_SHARE):
        with contextlib.suppress(KeyError, ValueError):
            return float(str(serve[OPTION]))
    return 0


def leaves_room(serve: Mapping[str, Any]) -> bool:
    return bool(share_in(serve)) and go_together(share_in(serve), SMALLEST)


def go_together(*shares: float) -> bool:
    """A release without a share takes the whole card."""
    return len(shares) < 2 or (all(shares) and round(sum(shares), 4) <= WHOLE_CARD)
