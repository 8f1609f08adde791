"""A host's hardware, as gpu_facts reports it or as a name like 8x-b300 describes it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import Refusal, suggestion
from . import gpu_health, gpus, machine, topology
from .cards import CARDS
from .gpus import Gpu

MAX_CARDS = 128
USUAL_RESERVE = 0.006


def facts() -> dict[str, Any]:
    found, lost = gpus.survey(in_full=True)
    links = gpus.links(found)
    return {
        "gpus": found,
        "driver": found[0]["driver"] if found else None,
        "topology": {
            name: topology.islands(links, within) if all(links.values()) else None
            for name, within in {"nvlink": "NV", "switch": "PXB", "numa": "NODE"}.items()
        },
        "host": {**machine.survey(gpu.get("bus_id", "") for gpu in found), "lost_gpus": lost},
    }


@dataclass(frozen=True)
class Hardware:
    gpus: list[Gpu]
    machine: machine.Machine | None = None  # None for hardware that is only named

    @classmethod
    def parse(cls, given: Any) -> Hardware:
        if isinstance(given, str):
            return cls(_described(given))
        found = given.get("ansible_facts", given).get("gpus") if isinstance(given, Mapping) else given
        if not isinstance(found, list) or not all(
            isinstance(gpu, Mapping) and {"index", "name", "memory_mib", "compute_capability"} <= set(gpu)
            for gpu in found
        ):
            raise Refusal("hardware does not list GPUs.", "Give what gpu_facts returned, or a name like 8x-b300.")
        return cls(found, given.get("host") if isinstance(given, Mapping) else None)

    def limited_to(self, indexes: list[int]) -> Hardware:
        if not indexes:
            return self
        host = self.machine and self.machine.copy()
        if host:
            host["lost_gpus"] = [card for card in self.lost if card["index"] in (None, *indexes)]
        return Hardware([gpu for gpu in self.gpus if gpu["index"] in indexes], host)

    @property
    def lost(self) -> list[gpu_health.Lost]:
        return self.machine.get("lost_gpus", []) if self.machine else []

    @property
    def ailments(self) -> str:
        """Names each card that must get no release, and why. Empty if there is none."""
        said = [*map(gpu_health.sentence, self.lost), *filter(None, map(gpus.ailment, self.gpus))]
        return f"{'; '.join(said)}." if said else ""

    def shortage(self, detail: str) -> tuple[str, str]:
        """The cause and the remedy of there being too few cards."""
        return (f"{detail} {self.ailments}", gpu_health.REMEDY) if self.lost else (detail, "Choose a smaller layout.")

    @property
    def label(self) -> str:
        return f"{len(self.gpus)}x {' and '.join(sorted({gpu['name'] for gpu in self.gpus}))}"

    @property
    def memory_bytes(self) -> int | None:
        """Of the smallest card, as CUDA reports it. None where the card shares the host's memory."""
        sizes = []
        for gpu in self.gpus:
            if not (total := gpu["memory_mib"]):
                return None
            card = CARDS.get(gpu.get("card") or "")
            sizes.append(
                total - (gpu.get("memory_reserved_mib") or (card.reserved_mib if card else total * USUAL_RESERVE))
            )
        return int(min(sizes)) << 20 if sizes else None

    @property
    def capability(self) -> int | None:
        """As vLLM writes it: 120 for 12.0."""
        digits = [str(gpu["compute_capability"]).replace(".", "") for gpu in self.gpus]
        return min(map(int, digits)) if digits and all(each.isdigit() for each in digits) else None

    def span(self, size: int) -> int:
        """The worst link in the best group of this many cards."""
        links = gpus.links(self.gpus)
        if not all(links.values()):
            card = CARDS.get(self.gpus[0].get("card") or "")
            return 0 if size == 1 or (card and card.has_nvlink) else topology.UNKNOWN
        return topology.span(links, topology.closest(links, list(links), min(size, len(links))))


def _described(name: str) -> list[Gpu]:
    found = re.fullmatch(r"(\d{1,9})\s*x[- ]?(.+)", name.strip().lower())
    card_name = re.sub(r"[ _]+", "-", found[2] if found else name.strip().lower())
    if not found or card_name not in CARDS or not 0 < int(found[1]) <= MAX_CARDS:
        hint = "" if card_name in CARDS else suggestion(card_name, CARDS)
        remedy = f"Write a count and a card, like 8x-b300. The cards: {', '.join(CARDS)}."
        raise Refusal(f"'{name}' does not name hardware.{hint}", remedy)
    card = CARDS[card_name]
    return [
        Gpu(
            index=index,
            uuid="",
            name=card.product,
            card=card_name,
            memory_mib=card.memory_mib,
            memory_used_mib=0,
            compute_capability=card.compute_capability,
            driver="",
            holders=[],
        )
        for index in range(int(found[1]))
    ]
