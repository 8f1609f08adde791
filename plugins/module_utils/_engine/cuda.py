"""Whether the driver, vLLM's wheel and torch are built for the same CUDA."""

from __future__ import annotations

import mmap
import os
import re
import tempfile
from pathlib import Path

from .._base import fs
from .._base.checks import Check, check
from .._base.errors import Refusal
from . import runtimes
from .execution import Execution
from .runtimes import Runtime

NO_DRIVER = "none"
# The first driver branch of each CUDA release.
CUDA_OF_DRIVER = {595: (13, 2), 590: (13, 1), 580: (13, 0), 575: (12, 9), 570: (12, 8), 560: (12, 6), 525: (12, 0)}
# Within a major version of CUDA, the first driver runs all later minor versions.
OLDEST_DRIVER = {11: 450, **{major: branch for branch, (major, minor) in CUDA_OF_DRIVER.items() if minor == 0}}
LOAD_TIMEOUT = 600
LOAD = "import ctypes, sys, torch; [ctypes.CDLL(path) for path in sys.argv[1:]]"


def variants(chosen: str, driver: str) -> list[str]:
    """Those that suit the driver, best first. The empty one is vLLM's default. An empty driver is unknown."""
    if not re.fullmatch(r"[a-z0-9.]*", chosen):
        raise Refusal(f"'{chosen}' is not a variant.", "Write it like cu129 or cpu.")
    if chosen or not driver:
        require_driver(_major(chosen), driver, f"The variant {chosen}")
        return [chosen]
    if driver == NO_DRIVER:
        return ["cpu", ""]
    return ["", "cu132", "cu130", "cu129"] if _branch(driver) >= OLDEST_DRIVER[13] else ["cu129", "cu128"]


def label(version: str) -> str:
    """The variant that a wheel's version names, as in 0.32.0+cu129."""
    found = re.search(r"[+.](cpu|cu\d+)$", version)
    return found[1] if found else ""


def require_driver(cuda: int | None, driver: str, what: str) -> None:
    oldest = OLDEST_DRIVER.get(cuda or 0)
    if oldest and driver not in ("", NO_DRIVER) and _branch(driver) < oldest:
        cause = f"{what} is built for CUDA {cuda}, which needs driver {oldest} or newer, and this host has {driver}."
        raise Refusal(cause, "Upgrade the driver, or choose a build for an older CUDA.")


def inspect(runtime: Runtime, variant: str, driver: str) -> tuple[int | None, list[Check]]:
    """The major version of CUDA that an installed engine needs. One that cannot work here is refused."""
    metadata = runtimes.metadata(runtime)
    packages, variant = metadata.parent, label(metadata.stem) or variant
    extensions = _extensions(packages / "vllm")
    of_vllm = next(filter(None, map(_linked_runtime, extensions)), None) or _major(variant)
    about_torch = "".join(map(fs.read_text, runtimes.find(runtime, "torch/version.py")[:1]))
    named = re.search(r"^cuda\b[^=\n]*= *['\"](\d+)\.", about_torch, re.MULTILINE)
    of_torch = int(named[1]) if named else None
    if of_vllm and about_torch and of_torch != of_vllm:
        found = f"CUDA {of_torch}" if of_torch else "no CUDA"
        cause = f"vLLM is built for CUDA {of_vllm}, and the torch that was found for {found}."
        raise Refusal(cause, "Set vllm_engine_variant, or put the matching torch in your index.")
    needed = of_vllm or (None if variant == "cpu" else of_torch)
    require_driver(needed, driver, "This engine")
    return needed, [_load(runtime, extensions)] if extensions and about_torch else []


def _extensions(package: Path) -> list[Path]:
    # In a CPU wheel that has an AVX2 build, _C needs instructions that this processor may lack.
    return list(package.glob("_C_AVX2.*so")) or [*package.glob("_C.*so"), *package.glob("_C_stable_libtorch.*so")]


def _linked_runtime(extension: Path) -> int | None:
    if not extension.stat().st_size:
        return None
    with extension.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        found = re.search(rb"libcudart\.so\.(\d+)", content)
        return int(found[1]) if found else None


def _load(runtime: Runtime, extensions: list[Path]) -> Check:
    """Loading resolves every symbol, which finds a torch with another ABI. It does not touch a GPU."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            argv = [runtime.python, "-I", "-c", LOAD, *map(runtime.root.name_of, extensions)]
            runtime.run(Execution(argv, Path(scratch), os.environ if runtime.root.is_host else {}, LOAD_TIMEOUT))
    except Refusal as refusal:
        said = refusal.cause.strip().splitlines()[-1]
        if "libcuda.so" in said:
            return check("extension", "skipped", "vLLM's extension could not be loaded without an NVIDIA driver.")
        cause = f"vLLM's compiled extension does not load with the torch that was installed: {said}."
        raise Refusal(cause, "Remove any pin of torch, or choose another build or variant.") from refusal
    return check("extension", "pass", "vLLM's compiled extension loads with its torch.")


def _major(variant: str) -> int | None:
    found = re.fullmatch(r"cu(\d+)\d", variant)
    return int(found[1]) if found else None


def _branch(driver: str) -> int:
    if not (found := re.match(r"\d+", driver)):
        raise Refusal(f"'{driver}' is not a driver's version.", f"Write it like 580.95.05, or {NO_DRIVER}.")
    return int(found[0])
