"""Whether an engine's binaries, and the kernels that it compiles at run time, suit a host's cards and driver."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .._checks import Check, check
from .._host import machine
from .._host.hardware import Hardware
from .cuda import CUDA_OF_DRIVER


def run(hardware: Hardware, built: Mapping[str, Any]) -> Iterator[Check]:
    """`built` is what the probe found."""
    if not built.get("cuda"):
        yield check("driver", "warn", "The engine names no CUDA version.", "Check that it is a build for NVIDIA cards.")
        return
    if (driver := str(hardware.gpus[0].get("driver")))[:1].isdigit():
        yield _driver(driver, built["cuda"])
    yield _kernels(hardware, built)
    if hardware.machine:
        # Looked for again, since the facts may be from before the host's packages were installed.
        yield _compilers(machine.compilers(), built)


def _driver(driver: str, cuda: str) -> Check:
    branch = int(driver.partition(".")[0])
    offered = next((level for first, level in CUDA_OF_DRIVER.items() if branch >= first), (11, 0))
    major, minor = map(int, cuda.split(".")[:2])
    detail = f"The engine is built for CUDA {cuda}, and driver {driver} runs {offered[0]}.{offered[1]}"
    if (major, minor) <= offered:
        return check("driver", "pass", f"{detail}.")
    remedy = "Upgrade the driver, or install a variant of the engine for an older CUDA (vllm_engine_variant)."
    if branch > max(CUDA_OF_DRIVER):
        return check("driver", "warn", f"{detail} or later.", "Compare with the CUDA version that nvidia-smi shows.")
    if major > offered[0]:
        return check("driver", "fail", f"{detail}.", remedy)
    return check("driver", "warn", f"{detail}. Kernels shipped as PTX, such as INT4's, will not load.", remedy)


def _kernels(hardware: Hardware, built: Mapping[str, Any]) -> Check:
    card, targets = hardware.capability, built.get("targets") or ""
    if not card or not targets:
        return check("kernels", "warn", "The card's capability or torch's build targets are not known.")
    if card < (floor := built.get("min_capability") or 0):
        detail = f"The checkpoint's quantization needs capability {floor / 10}, and the card has {card / 10}."
        return check("kernels", "fail", detail, "Use another checkpoint.")
    # A binary runs on later cards of its own generation. PTX runs on all later ones, after a slow compile.
    if any(int(each) // 10 == card // 10 and int(each) <= card for each in re.findall(r"sm_(\d+)", targets)):
        return check("kernels", "pass", f"torch has kernels for capability {card / 10}.")
    has_ptx = any(int(each) <= card for each in re.findall(r"compute_(\d+)", targets))
    detail = f"torch has no kernels for capability {card / 10}, only {targets}."
    return check("kernels", "warn" if has_ptx else "fail", detail, "Install a build for CUDA 12.8 or later.")


def _compilers(compilers: Mapping[str, str | None], built: Mapping[str, Any]) -> Check:
    needs = {"gcc": compilers.get("gcc"), "Python.h": built.get("python_headers")}
    if lacks := [name for name, found in needs.items() if not found]:
        detail = f"Triton compiles kernels at the first start, and the host lacks {' and '.join(lacks)}."
        return check("compilers", "fail", detail, "Set vllm_host_compilers=true, or install them.")
    if not compilers.get("nvcc"):
        detail = "There is no nvcc, which FlashInfer and DeepGEMM need for kernels that are not prebuilt."
        return check("compilers", "warn", detail, f"Install the CUDA {built['cuda']} toolkit as /usr/local/cuda.")
    return check("compilers", "pass", "gcc, Python.h and nvcc are there.")
