"""Removes engines that the collection installed, with their compile caches."""

from __future__ import annotations

import contextlib
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

from .. import _files
from .._errors import Refusal
from .._progress import some
from .._pruning import Findings, bytes_under
from . import environment, integrity


def prune(host_dir: Path, keep: Collection[Path], findings: Findings, *, dry_run: bool) -> None:
    """`keep` holds the real paths of engines."""
    root = host_dir / "engines"

    def refuse() -> None:
        raise Refusal("an install is under way")

    try:
        with _files.locked(root / ".lock", refuse) if (root / ".lock").exists() else contextlib.nullcontext():
            for kind, folder in _unused(host_dir, keep, findings):
                findings.remove(kind, folder, bytes_under(folder))
                if not dry_run:
                    # Under another name first, so that half an engine is never taken for one.
                    doomed = root / f"{environment.PARTIAL}{uuid.uuid4().hex[:8]}"
                    shutil.rmtree(folder.rename(doomed) if kind == "engine" else folder)
    except Refusal as refusal:
        findings.spare(root, refusal.cause)


def _unused(host_dir: Path, keep: Collection[Path], findings: Findings) -> list[tuple[str, Path]]:
    root = host_dir / "engines"
    found = [("leftovers", folder) for folder in root.glob(f"{environment.PARTIAL}*")]
    for folder in environment.installed(root):
        if folder.resolve() in keep or folder.is_symlink():
            continue
        if work := [edit for edit in integrity.edits(folder) if not edit.endswith("(removed)")]:
            findings.spare(folder, f"it holds someone's work, {some(work)}. Delete it by hand")
        else:
            found += [("compile cache", host_dir / "home" / folder.name), ("engine", folder)]
    # uv keeps an unpacked copy of every build.
    if any(kind == "engine" for kind, _folder in found):
        found.append(("download cache", host_dir / "cache/uv"))
    return [(kind, folder) for kind, folder in found if folder.is_dir() and not folder.is_symlink()]
