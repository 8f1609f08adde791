"""The states in which a card must get no release, from what nvidia-smi says of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypedDict

from .._base.errors import Refusal
from .nvidia_smi import MOST_CARDS, Unreachable


class Sign(NamedTuple):
    field: str
    value: str  # a pattern
    fault: str  # may quote the value


IS_LOST, NEEDS_RESET = "has fallen off the bus", "awaits a reset"
YES = r"Yes|[1-9]\d*"
SIGNS = [
    Sign("pstate", r"\[?(Unknown Error|ERR!).*", "does not answer its driver"),
    Sign("gpu_recovery_action", r".*Reset.*", NEEDS_RESET),
    Sign("gpu_recovery_action", r".*Reboot.*", "awaits a reboot of the host"),
    Sign("gpu_recovery_action", r"(Drain P2P|Recover).*", "awaits the recovery action '{}'"),
    Sign("reset_status.reset_required", YES, NEEDS_RESET),
    Sign("reset_status.drain_and_reset_recommended", YES, NEEDS_RESET),
    Sign("ecc.errors.uncorrected.volatile.total", YES, "has uncorrected memory errors (ECC count {})"),
    Sign("remapped_rows.pending", YES, "awaits a reset to remap a faulty row of memory"),
    Sign("retired_pages.pending", YES, "awaits a reset to retire a faulty page of memory"),
    Sign("remapped_rows.failure", YES, "has failed to remap a faulty row of memory"),
    Sign("compute_mode", "Prohibited", "is in the compute mode Prohibited"),
]
FIELDS = list(dict.fromkeys(sign.field for sign in SIGNS))
# nvidia-smi writes these in place of any value that it cannot read.
ERRORS = {"gpu is lost": IS_LOST, "requires reset": NEEDS_RESET}
REMEDY = (
    "Stop what uses the card and run `nvidia-smi --gpu-reset -i INDEX`, or reboot the host."
    " If the fault stays or comes back, have the card replaced."
)


class Lost(TypedDict):
    """A card that nvidia-smi knows of and cannot describe."""

    index: int | None
    bus_id: str
    fault: str


def faults(values: Mapping[str, str]) -> list[str] | None:
    """None if the driver says nothing about the card's health."""
    found = errors(values.values()) + [
        sign.fault.format(values[sign.field])
        for sign in SIGNS
        if re.fullmatch(sign.value, values.get(sign.field, ""), re.IGNORECASE)
    ]
    is_known = found or any(is_reported(values.get(field, "")) for field in FIELDS)
    return list(dict.fromkeys(found)) if is_known else None


def errors(values: Iterable[str]) -> list[str]:
    said = " ".join(values).lower()
    return [fault for error, fault in ERRORS.items() if error in said]


def is_reported(value: str) -> bool:
    return value.strip("[]") not in ("", "N/A", "Not Supported")


def lost(listed: Collection[int], count: int, unreachable: Collection[Unreachable]) -> list[Lost]:
    """Those that nvidia-smi complains of, and those that it counts or numbers and does not list."""
    named = {each.number for each in unreachable}
    last = min(MOST_CARDS, max(count, *listed, len(listed) + len(unreachable)))
    absent = [index for index in range(last) if index not in listed and index not in named]
    found = [
        Lost(index=absent.pop(0) if number is None and absent else number, bus_id=bus_id, fault=IS_LOST)
        for number, bus_id in unreachable
    ]
    return found + [Lost(index=index, bus_id="", fault=IS_LOST) for index in absent]


def require_one(left: int, gone: Collection[Lost]) -> None:
    """A host that has lost every card must not pass for one that has none."""
    if gone and not left:
        raise Refusal(f"{'; '.join(map(sentence, gone))}.", REMEDY)


def sentence(card: Lost) -> str:
    name = "A GPU" if card["index"] is None else f"GPU {card['index']}"
    return f"{name}{' at ' + card['bus_id'] if card['bus_id'] else ''} {card['fault']}"
