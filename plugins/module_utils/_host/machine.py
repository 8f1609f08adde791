"""What vLLM needs of a host besides its cards."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from .._base import fs
from .gpu_health import Lost

PCI_DEVICES = Path("/sys/bus/pci/devices")
SHARED_MEMORY = Path("/dev/shm")  # noqa: S108
PATH = "/usr/local/cuda/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class _Losses(TypedDict, total=False):
    lost_gpus: list[Lost]


class Machine(_Losses):
    iommu: str | None
    shm_free_mib: int | None
    compilers: dict[str, str | None]


def survey(bus_ids: Iterable[str]) -> Machine:
    shm_free_mib = None
    with contextlib.suppress(OSError):
        shm_free_mib = shutil.disk_usage(SHARED_MEMORY).free >> 20
    return Machine(iommu=_iommu(bus_ids), shm_free_mib=shm_free_mib, compilers=_compilers())


def _compilers() -> dict[str, str | None]:
    return {name: shutil.which(name, path=PATH) for name in ("gcc", "g++", "nvcc")}


def _iommu(bus_ids: Iterable[str]) -> str | None:
    """`translating`, `passthrough` or `off`. None where the cards cannot be found on the bus."""
    # nvidia-smi writes the PCI domain with eight digits, and the kernel with four.
    devices = [PCI_DEVICES / bus_id[-12:].lower() for bus_id in bus_ids if bus_id]
    if not devices or not all(device.exists() for device in devices):
        return None
    kinds = {fs.read_text(device / "iommu_group/type").strip() for device in devices}
    if any(kind.startswith("DMA") for kind in kinds):
        return "translating"
    return "passthrough" if "identity" in kinds else "off"
