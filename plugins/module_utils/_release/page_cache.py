"""Reads a release's weights while the old one still serves, so that the start reads them from RAM."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._host import processes
from .record import Deployment


def warm_page_cache(deployment: Deployment, say: Callable[[str], None]) -> None:
    folders = [Path(snapshot["path"]) for snapshot in deployment["release"]["snapshots"]]
    files = [path for folder in folders for path in folder.rglob("*.safetensors")]
    size = sum(path.stat().st_size for path in files)
    # Weights that do not fit would only push each other out again.
    if 0 < size < 0.8 * processes.memory_bytes("MemAvailable"):
        say(f"reading {size / 1e9:.1f} GB of weights into memory")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(_read, files))


def _read(path: Path) -> None:
    buffer = bytearray(16 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
