"""Which release of a service sleeps, and whether a host has room for one to."""

from __future__ import annotations

from .._base.checks import Check, check
from .._base.progress import size
from .._spec.deployment import Deployment, label, units
from .._spec.layout import Layout
from .._spec.record import Record
from .._spec.sharing import OPTION, share_in
from . import unit
from .host import Host
from .store import ServiceStore

# What a sleeper keeps of a card: its CUDA context and its graphs, and with several cards NCCL's buffers.
KEPT_MIB, KEPT_WITH_NCCL_MIB = 2048, 4096
# A release's own context and the driver's reserve lie outside its share.
CONTEXT_MIB = 1536
# Pinned memory is handed out in powers of two.
RAM_FOR_WEIGHTS, SPARE_RAM = 1.3, 2 << 30


def sleeper(host: Host, known: Record) -> Deployment | None:
    """The earlier release that can be woken."""
    asleep = set(unit.asleep(host)) - set(units(known.current))
    return next((it for it in known.history if asleep and asleep >= set(units(it)) and unit.is_up(host, it)), None)


def outlook(host: Host, current: Deployment | None, candidate: Deployment) -> list[Check]:
    """What a switch would do with the release that serves, if the candidate is meant to leave it on standby."""
    if not (current and candidate.release.can_sleep) or current.id == candidate.id:
        return []
    if why := obstacle(host, current, candidate):
        return [check("standby", "warn", f"{label(current)} will stop and not sleep, since {why}.")]
    return [check("standby", "pass", f"The cards and the RAM have room for {label(current)} to sleep.")]


def obstacle(host: Host, old: Deployment, new: Deployment) -> str:
    """Why `old` cannot sleep while `new` serves, or nothing."""
    if not old.release.can_sleep:
        return "it was started without vllm_service_standby"
    return lack_of_ram(host, old) or lack_on_cards(host, old, new)


def lack_of_ram(host: Host, deployment: Deployment) -> str:
    """An engine that has slept before still holds the RAM for it."""
    layout = Layout.parse(deployment.release.layout)
    weights = host.supplies.weights_bytes(deployment.release) * layout.replicas * (1 if layout.ep else layout.dp)
    held = sum(host.processes.resident_bytes(pid) for name in units(deployment) for pid in host.systemd.pids(name))
    needed, free = RAM_FOR_WEIGHTS * weights + SPARE_RAM, host.processes.available_bytes()
    return (
        f"its weights need {size(needed)} of RAM, and {size(free)} is free" if held < weights and free < needed else ""
    )


def lack_on_cards(host: Host, old: Deployment, new: Deployment, *, is_asleep: bool = False) -> str:
    """Once it sleeps, what it keeps is measured."""
    shared, share = old.gpus & new.gpus, share_in(new.release.serve)
    if shared and not share:
        return f"the new release takes whole cards, as it has no {OPTION} in force"
    usual = KEPT_MIB if len(old.replicas[0].gpus) == 1 else KEPT_WITH_NCCL_MIB
    neighbours = ServiceStore(host).neighbours()
    for card in (each for each in host.cards.survey() if each["index"] in shared) if shared else ():
        measured = sum(each["memory_mib"] or 0 for each in card["holders"] if each["unit"] in units(old))
        taken = share + sum(share_in(each.release.serve) for each in neighbours if card["index"] in each.gpus)
        kept, left = measured if is_asleep else usual, (card["memory_mib"] or 0) * (1 - taken) - CONTEXT_MIB
        if kept > left:
            return f"it keeps {kept} MiB of GPU {card['index']}, and {OPTION} {share:g} leaves {max(0, left):.0f}"
    return ""
