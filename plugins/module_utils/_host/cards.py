"""The cards that profiles and `hardware=` name."""

from __future__ import annotations

from typing import NamedTuple


class Card(NamedTuple):
    product: str  # a piece of the name that nvidia-smi gives
    memory_mib: int
    reserved_mib: int  # by the driver, and so not part of the total that vLLM sees
    compute_capability: str
    has_nvlink: bool  # as the boards of eight are wired


# The RTX 5090's reserve is assumed. The other figures are from real hosts.
CARDS = {
    "rtx-pro-6000": Card("RTX PRO 6000", 97887, 636, "12.0", has_nvlink=False),
    "rtx-5090": Card("RTX 5090", 32607, 500, "12.0", has_nvlink=False),
    "b200": Card("B200", 183359, 728, "10.0", has_nvlink=True),
    "b300": Card("B300", 275040, 925, "10.3", has_nvlink=True),
    "h100": Card("H100", 81559, 468, "9.0", has_nvlink=True),
    "h200": Card("H200", 143771, 616, "9.0", has_nvlink=True),
}


def named(product: str) -> str | None:
    return next((name for name, card in CARDS.items() if card.product in product), None)
