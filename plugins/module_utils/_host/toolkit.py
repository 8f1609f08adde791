"""The CUDA toolkit that a release would compile its kernels with."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .._base.commands import as_user, run
from .._base.errors import Refusal
from . import cell
from .root import HOST, Root

DEFAULT_HOME = "/usr/local/cuda"
TIMEOUT = 60


@dataclass(frozen=True)
class Nvcc:
    path: str
    version: tuple[int, int] | None = None
    problem: str = ""  # why there is no version

    def __str__(self) -> str:
        return f"{self.path} is of CUDA {self.version[0]}.{self.version[1]}" if self.version else self.problem


def find(env: Mapping[str, str], user: str | None, root: Root = HOST) -> Nvcc:
    """As FlashInfer and DeepGEMM do, under a unit's variables. A CUDA_HOME without nvcc hides the one on PATH."""
    if named := next((name for name in ("CUDA_HOME", "CUDA_PATH") if env.get(name)), None):
        path, where = f"{env[named]}/bin/nvcc", f"in the release's {named}, {env[named]}"
    else:
        path = root.which("nvcc", env["PATH"]) or f"{DEFAULT_HOME}/bin/nvcc"
        where = f"on the release's PATH or in {DEFAULT_HOME}"
    if not root.locate(path).is_file():
        return Nvcc(path, problem=f"there is no nvcc {where}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            argv, own = [path, "--version"], {"PATH": env["PATH"]}
            if root.is_host:
                said = run(argv, env=own, timeout=TIMEOUT, **as_user(user, scratch))
            else:
                said = cell.run(argv, workdir=Path(scratch), reads=(), env=own, user=user, timeout=TIMEOUT, root=root)
    except Refusal as refusal:
        return Nvcc(path, problem=f"nvcc does not work ({refusal.cause.strip()[:200].rstrip('.')})")
    found = re.search(r"release (\d{1,3})\.(\d{1,3})", said)
    return Nvcc(path, (int(found[1]), int(found[2]))) if found else Nvcc(path, problem=f"{path} names no CUDA release")
