"""The host gate: can these cards, wired this way, run this layout?"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .._base.checks import Check, check
from .._host import gpu_health, topology
from .._host.gpus import occupants
from .._host.hardware import Hardware
from .._spec.layout import Layout
from .._spec.options import is_on

# NCCL and vLLM's message queues take a few hundred MiB between them.
SHM_MIB = {"fail": 256, "warn": 1024}


def run(
    hardware: Hardware, layout: Layout, serve: Mapping[str, Any], env: Mapping[str, str], our_units: Collection[str]
) -> list[Check]:
    checks = [_cards(hardware), _health(hardware, layout, our_units), _mig(hardware, layout)]
    checks += [_users(hardware, layout, our_units), *_fabric(hardware)]
    if hardware.gpus and layout.gpus_per_replica > 1:
        checks += [*_wiring(hardware, layout, serve, env), _shared_memory(hardware)]
    return checks


def _cards(hardware: Hardware) -> Check:
    if not hardware.gpus:
        return check("cards", "fail", "No GPU is offered.", "Check the driver and vllm_service_gpus.")
    if len({gpu["name"] for gpu in hardware.gpus}) > 1:
        return check("cards", "warn", f"The cards differ: {hardware.label}.", "Name one kind in vllm_service_gpus.")
    if hardware.memory_bytes is None:
        remedy = "Set gpu-memory-utilization, since the card shares the host's memory."
        return check("cards", "warn", f"{hardware.label} reports no memory of its own.", remedy)
    first = hardware.gpus[0]
    detail = f"{hardware.memory_bytes / 2**30:.1f} GiB, capability {first['compute_capability']}"
    return check("cards", "pass", f"{hardware.label}: {detail}, driver {first['driver']}.")


def _health(hardware: Hardware, layout: Layout, our_units: Collection[str]) -> Check:
    if not hardware.ailments:
        if not hardware.gpus or any("faults" not in gpu for gpu in hardware.gpus):
            return check("health", "skipped", "nvidia-smi did not report the cards' health.")
        return check("health", "pass", "No card reports a fault.")
    left = sum(not (gpu.get("faults") or gpu.get("mig") or occupants(gpu, our_units)) for gpu in hardware.gpus)
    if left >= layout.gpus:
        return check("health", "warn", f"{hardware.ailments} The release gets other cards.", gpu_health.REMEDY)
    detail = f"{hardware.ailments} That leaves {left} of the {layout.gpus} GPUs that the layout {layout} needs."
    return check("health", "fail", detail, gpu_health.REMEDY)


def _mig(hardware: Hardware, layout: Layout) -> Check:
    if any("mig" not in gpu for gpu in hardware.gpus):
        return check("mig", "skipped", "nvidia-smi did not report the MIG mode.")
    split = [str(gpu["index"]) for gpu in hardware.gpus if gpu["mig"]]
    if not split:
        return check("mig", "pass", "No card is partitioned.")
    is_enough = len(hardware.gpus) - len(split) >= layout.gpus
    detail = f"GPU {', '.join(split)} is in MIG mode, and will not be used."
    return check("mig", "warn" if is_enough else "fail", detail, "Turn it off with `nvidia-smi -mig 0`.")


def _users(hardware: Hardware, layout: Layout, our_units: Collection[str]) -> Check:
    taken = [others for gpu in hardware.gpus if (others := occupants(gpu, our_units))]
    if not taken:
        return check("users", "pass", "Nothing else holds a card.")
    detail = f"{'; '.join(other for others in taken for other in others)}."
    if len(hardware.gpus) - len(taken) >= layout.gpus:
        return check("users", "warn", detail, "Enough other cards are left.")
    remedy = f"The layout {layout} needs {layout.gpus} GPUs. Stop that yourself, or choose a smaller layout."
    return check("users", "fail", detail, remedy)


def _fabric(hardware: Hardware) -> Iterator[Check]:
    """Only cards on an NVSwitch report a state. Until it is complete, CUDA cannot start even on one of them."""
    states = {gpu["index"]: state for gpu in hardware.gpus if (state := gpu.get("fabric")) and not gpu.get("faults")}
    if waiting := {index: state for index, state in states.items() if state != "Completed, Success"}:
        index, state = min(waiting.items())
        remedy = "Install and start nvidia-fabricmanager, with nvlsm on B200 and B300."
        yield check("fabric", "fail", f"The NVLink fabric of GPU {index} is '{state}'.", remedy)
    elif states:
        yield check("fabric", "pass", "The fabric manager has set up every card.")


def _wiring(hardware: Hardware, layout: Layout, serve: Mapping[str, Any], env: Mapping[str, str]) -> Iterator[Check]:
    if hardware.span(layout.gpus_per_replica) == topology.DISTANCES["NV"]:
        yield check("topology", "pass", "A replica's cards share NVLink.")
        return
    if not all(gpu.get("links") for gpu in hardware.gpus):
        yield check("topology", "skipped", "nvidia-smi did not report how the cards are wired.")
    elif hardware.span(layout.tp) == topology.DISTANCES["SYS"]:
        remedy = "If the model fits in a smaller TP, replicas of that are faster."
        yield check("topology", "warn", f"The all-reduce of TP{layout.tp} crosses CPU sockets.", remedy)
    else:
        yield check("topology", "pass", f"TP{layout.tp} stays inside one PCIe switch or NUMA node.")
    iommu = hardware.machine["iommu"] if hardware.machine else None
    avoids_peers = str(env.get("NCCL_P2P_DISABLE")) == "1" and is_on(serve.get("disable-custom-all-reduce"))
    if iommu is None:
        yield check("iommu", "skipped", "The cards' IOMMU mode cannot be read.")
    elif iommu == "translating" and not avoids_peers:
        remedy = "Boot with the IOMMU and ACS off, or set NCCL_P2P_DISABLE: 1 and disable-custom-all-reduce: true."
        yield check("iommu", "warn", "The IOMMU translates traffic between cards, which can hang NCCL.", remedy)
    else:
        yield check("iommu", "pass", "Peer-to-peer is off." if avoids_peers else f"The IOMMU's mode is {iommu}.")


def _shared_memory(hardware: Hardware) -> Check:
    free = hardware.machine["shm_free_mib"] if hardware.machine else None
    if free is None:
        return check("shm", "skipped", "The free space of /dev/shm is not known.")
    detail = f"{free} MiB are free in /dev/shm."
    if free >= SHM_MIB["warn"]:
        return check("shm", "pass", detail)
    return check("shm", "fail" if free < SHM_MIB["fail"] else "warn", detail, "Enlarge it to 1 GiB or more.")
