"""A copy of the NVIDIA driver's libraries, which is bound into images. They must be those of the host's kernel module.

The folder that they lie in also holds the host's C library, so it cannot be bound itself.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from .._base import commands, fs
from . import machine, paths

LIBRARY = re.compile(
    r"lib(?:cuda|cudadebugger|nvcuvid"
    r"|nvidia-(?:ml|cfg|nscq|gpucomp|ptxjitcompiler|nvvm\d*|tileiras|allocator|encode|pkcs11[\w-]*))\.so[\d.]*"
)
MAIN = "libcuda.so.1"
SOCKETS = ("/run/nvidia-persistenced", "/run/nvidia-fabricmanager")


def refresh() -> None:
    """Before each use, since the driver may have been upgraded. A server that runs keeps the files that it has."""
    found, folder = _find(), paths.DRIVER
    with fs.locked(folder / ".lock"):
        folder.chmod(0o755)
        for source in set(found.values()):
            copy, status = folder / source.name, source.stat()
            if not copy.exists() or (copy.stat().st_size, copy.stat().st_mtime) != (status.st_size, status.st_mtime):
                Path(shutil.copy2(source, folder / ".partial")).replace(copy)
        for name, source in found.items():
            if (folder / name).resolve().name != source.name:
                (folder / name).unlink(missing_ok=True)
                (folder / name).symlink_to(source.name)
        for path in folder.iterdir():
            if path.name not in (".lock", *found, *(each.name for each in found.values())):
                path.unlink()


def _find() -> dict[str, Path]:
    """By each name under which one is loaded, its file."""
    listing = commands.run(["ldconfig", "--print-cache"], env={"PATH": machine.PATH})
    known = [Path(each) for each in re.findall(r"\(libc6,\w[^)]*\) => (/.*)", listing) if "/stubs/" not in each]
    if not (main := next((path for path in known if path.name == MAIN and path.exists()), None)):
        return {}
    # The first in the cache wins, as it does for the loader. Triton links against the name without a number.
    named = [path for path in (*sorted(main.resolve().parent.iterdir()), *reversed(known)) if path.exists()]
    found = {path.name: path.resolve() for path in named if LIBRARY.fullmatch(path.name)}
    smi = shutil.which("nvidia-smi", path=machine.PATH)
    return {**found, "libcuda.so": main.resolve(), **({"nvidia-smi": Path(smi).resolve()} if smi else {})}
