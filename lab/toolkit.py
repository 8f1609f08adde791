"""A make-believe CUDA toolkit, and packages that make the scripted engine pass for a CUDA build. None compiles."""

from __future__ import annotations

# By name, each one's version and files. They hold what the model check reads of vLLM's default wheel and its kernels.
CUDA_PACKAGES: dict[str, tuple[str, dict[str, str]]] = {
    "torch": (
        "2.0",
        {
            "torch/__init__.py": "from . import _C, version\n",
            "torch/version.py": 'cuda = "13.0"\n',
            "torch/_C.py": 'def _cuda_getArchFlags():\n    return "sm_90 sm_100 sm_120"\n',
        },
    ),
    "flashinfer_python": ("0.7.6", {}),
    "flashinfer_cubin": ("0.7.6", {}),
    "flashinfer_jit_cache": ("0.7.6", {}),
}


def nvcc(release: str) -> str:
    return f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.0'\n"
