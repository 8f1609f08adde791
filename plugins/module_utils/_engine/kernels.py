"""FlashInfer's prebuilt kernels, which an engine otherwise compiles or downloads during its first start."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .._base.checks import Check, check
from .._base.commands import run
from .._base.errors import Refusal
from .runtimes import Runtime, find
from .uv import Uv

COMMAND = "download-kernels"
TIMEOUT = 3600
CUBINS = "flashinfer-cubin"


@dataclass(frozen=True)
class Prebuilt:
    flashinfer: str  # its version, or nothing
    has_cubins: bool  # TensorRT-LLM's kernels, which have no source to compile
    has_modules: bool  # FlashInfer's own, which it calls its JIT cache


def prebuilt(runtime: Runtime) -> Prebuilt:
    """FlashInfer passes over a package of another version than its own."""

    def version(package: str) -> str:
        found = next(iter(find(runtime, f"{package}-*.dist-info")), None)
        return found.stem.partition("-")[2].partition("+")[0] if found else ""

    own = version("flashinfer_python")
    cubins, modules = version("flashinfer_cubin"), version("flashinfer_jit_cache")
    return Prebuilt(own, bool(cubins) and own in ("", cubins), bool(modules) and own in ("", modules))


def fetch(folder: Path, uv: Uv) -> Check:
    closed = {"UV_OFFLINE": "1"} if uv.wheelhouse and not uv.package_index else {}
    with tempfile.TemporaryDirectory() as scratch:
        env = {**uv.environment, **closed, "VLLM_CACHE_ROOT": scratch, "FLASHINFER_WORKSPACE_BASE": scratch}
        try:
            if COMMAND not in run([folder / "bin/vllm", "--help"], env=env, cwd=scratch, timeout=TIMEOUT):
                return check("kernels", "pass", "This build offers no prebuilt kernels to fetch.")
            run([folder / "bin/vllm", COMMAND], env=env, cwd=scratch, timeout=TIMEOUT)
        except Refusal as refusal:
            detail = f"The prebuilt kernels were not fetched: {refusal.cause.strip()[-300:]}"
            remedy = "Let the host reach FlashInfer's index. vllm_engine_kernels=required then tries a new install."
            return check("kernels", "warn", detail, remedy)
    return check("kernels", "pass", f"`vllm {COMMAND}` fetched the prebuilt kernels.")
