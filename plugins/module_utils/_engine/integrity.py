"""Finds the files of an engine that were edited, added or removed after its install."""

from __future__ import annotations

import base64
import contextlib
import csv
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._base import fs
from . import receipts, runtimes
from .receipts import INVENTORY
from .stamps import content, walk

FORMAT = 1


def seal(folder: Path) -> None:
    stamps = dict(walk(folder, ""))
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        contents = pool.map(lambda name: content(folder / name), stamps)
        _save(folder, {name: [stamps[name], content] for name, content in zip(stamps, contents)})


def inventory(folder: Path) -> dict[str, list[str]]:
    """The stamp and the content of each file at the install. Empty for someone else's environment."""
    files: dict[str, list[str]] = fs.read_notes(folder / INVENTORY, FORMAT).get("files", {})
    return files


def edits(folder: Path, *, only_vllm: bool = False, remember: bool = False) -> list[str]:
    """Hashes only the files whose size or ctime has changed. `remember` spares the next call those that were equal."""
    if not receipts.receipt(folder):
        return _differences_from_wheel(folder)
    known = inventory(folder)
    if not known:
        return [f"{INVENTORY} (removed)"]
    under = f"{runtimes.metadata(runtimes.of(folder)).parent.relative_to(folder)}/vllm/" if only_vllm else ""
    present = dict(walk(folder, under))
    found = {name: "removed" for name in known if name.startswith(under) and name not in present}
    touched = [name for name in present if name not in known or known[name][0] != present[name]]
    for name in touched:
        if name in known and content(folder / name) == known[name][1]:
            known[name][0] = present[name]
        else:
            found[name] = "edited" if name in known else "added"
    if remember and set(touched) - set(found):
        with contextlib.suppress(OSError):
            _save(folder, known)
    return [f"{name.rpartition('site-packages/')[2]} ({what})" for name, what in sorted(found.items())]


def _save(folder: Path, files: dict[str, list[str]]) -> None:
    fs.write(folder / INVENTORY, json.dumps({"format": FORMAT, "files": files}))


def _differences_from_wheel(folder: Path) -> list[str]:
    """For someone else's environment, there is only the wheel's own list. vLLM's sources are compared with it."""
    metadata, found = runtimes.metadata(runtimes.of(folder)), []
    for row in csv.reader(fs.read_text(metadata / "RECORD").splitlines()):
        if len(row) == 3 and row[0].endswith(".py") and row[1].startswith("sha256="):
            path = metadata.parent / row[0]
            if not path.is_file():
                found.append(f"{row[0]} (removed)")
            elif base64.urlsafe_b64encode(bytes.fromhex(fs.digest(path))).decode().rstrip("=") != row[1][7:]:
                found.append(f"{row[0]} (edited)")
    return sorted(found)
