"""FlashInfer's prebuilt kernels, which an engine otherwise compiles during its first start."""

from __future__ import annotations

import tempfile
from pathlib import Path

from .._checks import Check, check
from .._commands import run
from .._errors import Refusal
from .uv import Uv

COMMAND = "download-kernels"
TIMEOUT = 3600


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
            remedy = "The first start compiles them, with nvcc. vllm_engine_kernels=required tries a new install."
            return check("kernels", "warn", detail, remedy)
    return check("kernels", "pass", f"`vllm {COMMAND}` fetched the prebuilt kernels.")
