"""Whether an engine's binaries, and the kernels that it compiles or fetches at its start, suit a host."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._engine import kernels
from ..._engine.cuda import CUDA_OF_DRIVER
from ..._engine.runtimes import Runtime
from ..._host import toolkit
from ..._host.hardware import Hardware
from ..._host.root import Root
from .kernel_needs import Needs

Cuda = tuple[int, int]

# DeepGEMM refuses an older nvcc, and FlashInfer then has no target for most Blackwell cards.
OLDEST_NVCC: Cuda = (12, 9)
FIRST_BLACKWELL = 10
CUBIN_VARIABLES = ("FLASHINFER_CUBINS_REPOSITORY", "FLASHINFER_CUBIN_DIR")


def run(
    hardware: Hardware, built: Mapping[str, Any], needs: Needs, engine: Runtime, user: str | None
) -> Iterator[Check]:
    """`built` is what the probe found, and `user` is the account that will run the engine."""
    if not built.get("cuda"):
        yield check("driver", "warn", "The engine names no CUDA version.", "Check that it is a build for NVIDIA cards.")
        return
    major, minor = map(int, built["cuda"].split(".")[:2])
    driver, cuda = str(hardware.gpus[0].get("driver")), (major, minor)
    if _offered(driver):
        yield _driver(driver, cuda, needs)
    yield _kernels(hardware, built)
    if not hardware.machine:
        return
    # Looked for now, since the facts may be from before the host's packages were installed.
    env = {**engine.own_variables(), **needs.env, **engine.search_paths(needs.env)}
    prebuilt = kernels.prebuilt(engine)
    lacking = _lacking_compiler(env, built, engine.root)
    yield lacking or _toolkit(toolkit.find(env, user, engine.root), driver, cuda, needs, prebuilt)
    if needs.generation == 10:
        yield _cubins(prebuilt, env)


def _spelled(cuda: Cuda) -> str:
    return f"{cuda[0]}.{cuda[1]}"


def _branch(driver: str) -> int:
    found = re.match(r"\d{1,4}", driver)
    return int(found[0]) if found else 0


def _offered(driver: str) -> Cuda | None:
    """The newest CUDA that the driver is known to run."""
    if not (branch := _branch(driver)):
        return None
    return next((level for first, level in CUDA_OF_DRIVER.items() if branch >= first), (11, 0))


def _driver(driver: str, cuda: Cuda, needs: Needs) -> Check:
    offered = _offered(driver) or (0, 0)
    detail = f"The engine is built for CUDA {_spelled(cuda)}, and driver {driver} runs {_spelled(offered)}"
    if cuda <= offered:
        return check("driver", "pass", f"{detail}.")
    if _branch(driver) > max(CUDA_OF_DRIVER):
        return check("driver", "warn", f"{detail} or later.", "Compare with the CUDA version that nvidia-smi shows.")
    enough = min((first for first, level in CUDA_OF_DRIVER.items() if level >= cuda), default=None)
    wanted = f"driver {enough} or newer" if enough else f"a driver for CUDA {_spelled(cuda)}"
    remedy = f"Install {wanted}. Or use NVIDIA's cuda-compat, and set vllm_engine_driver to the version that it gives."
    if cuda[0] > offered[0]:
        return check("driver", "fail", f"{detail}.", remedy)
    if not (ptx := needs.shipped_as_ptx()):
        detail += ". It cannot load kernels that are shipped as PTX, and this release is not known to need one."
        return check("driver", "warn", detail, remedy)
    if all(each.way_round for each in ptx):
        remedy += f" Or try {' and '.join(f'`{each.way_round}`' for each in ptx)} under serve."
    named = "; ".join(each.kernel for each in ptx)
    detail += f". It cannot load kernels that are shipped as PTX, and on these cards the model needs {named}."
    return check("driver", "fail", detail, remedy)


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


def _lacking_compiler(env: Mapping[str, str], built: Mapping[str, Any], root: Root) -> Check | None:
    programs = {"gcc": env.get("CC") or "gcc", "g++": env.get("CXX") or "g++"}
    lacks = [name for name, program in programs.items() if not root.which(program, env["PATH"])]
    lacks += [] if root.locate(Path(built.get("python_include", ""), "Python.h")).is_file() else ["Python.h"]
    detail = (
        f"The first start compiles kernels, and the {'host' if root.is_host else 'image'} lacks {' and '.join(lacks)}."
    )
    remedy = "Set vllm_host_compilers=true, or install them." if root.is_host else "Name an image that has them."
    return check("compilers", "fail", detail, remedy) if lacks else None


def _toolkit(nvcc: toolkit.Nvcc, driver: str, cuda: Cuda, needs: Needs, prebuilt: kernels.Prebuilt) -> Check:
    remedy = (
        f"Install NVIDIA's CUDA toolkit {_spelled(max(cuda, OLDEST_NVCC))} as {toolkit.DEFAULT_HOME},"
        " or set CUDA_HOME under env to one. A distribution's own package is often too old."
    )
    offered = _offered(driver)
    if nvcc.version and offered and nvcc.version[0] > offered[0] and _branch(driver) <= max(CUDA_OF_DRIVER):
        return check("compilers", "fail", f"{nvcc}, and driver {driver} cannot run what it compiles.", remedy)
    if nvcc.version and nvcc.version >= OLDEST_NVCC:
        return check("compilers", "pass", f"gcc, g++ and Python.h are there, and {nvcc}.")
    lack = f"nvcc {_spelled(OLDEST_NVCC)} or newer, and {nvcc}"
    if compiled := needs.compiled_at_start():
        return check(
            "compilers", "fail", f"The model's start compiles {' and '.join(compiled)}. That takes {lack}.", remedy
        )
    if nvcc.version and needs.generation >= FIRST_BLACKWELL:
        return check("compilers", "fail", f"Kernels for these cards take {lack}.", remedy)
    # vLLM does without FlashInfer only if it finds neither nvcc nor the cubins.
    is_used = needs.asks_for_flashinfer or (prebuilt.has_cubins and needs.generation >= FIRST_BLACKWELL)
    if not nvcc.version and is_used and not (prebuilt.has_cubins and prebuilt.has_modules):
        detail = f"FlashInfer's kernels are not all prebuilt in this engine. Compiling them takes {lack}."
        return check("compilers", "fail", detail, remedy)
    return check("compilers", "warn", f"Any kernel that is not prebuilt takes {lack}.", remedy)


def _cubins(prebuilt: kernels.Prebuilt, env: Mapping[str, str]) -> Check:
    if prebuilt.has_cubins:
        return check("cubins", "pass", "The engine has FlashInfer's binaries for these cards.")
    if named := next((name for name in CUBIN_VARIABLES if env.get(name)), None):
        return check("cubins", "warn", f"FlashInfer will look for its binaries in {named}.", "See that they are there.")
    package = f"{kernels.CUBINS}=={prebuilt.flashinfer}" if prebuilt.flashinfer else kernels.CUBINS
    detail = f"The engine lacks {package}, so on these cards its start would have to download kernels from NVIDIA."
    remedy = (
        "Pivot with -e vllm_engine_kernels=required. On a closed network, put that package in your mirror"
        " and in vllm_engine_pins, or set FLASHINFER_CUBINS_REPOSITORY under env."
    )
    return check("cubins", "fail", detail, remedy)
