"""Removes engines that the collection installed, with their compile caches."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Container
from pathlib import Path

from .._base import fs
from .._base.errors import Refusal
from .._base.progress import some
from .._base.pruning import Findings, bytes_under
from .._host.peers import Peers, claimant
from . import integrity, receipts


def claims(engine: Path) -> Path:
    """Beside the engine, since a file within it would count as an edit."""
    return engine.parent / ".users" / engine.name


def prune(
    host_dir: Path,
    keep: Container[Path],
    peers: Peers,
    findings: Findings,
    *,
    dry_run: bool,
    keeps_downloads: bool = False,
) -> None:
    """`keep` holds the folders that this host needs."""
    root = host_dir / "engines"
    if root.exists() and not os.access(root, os.W_OK):
        findings.spare(root, "this host cannot write there")
        return

    def refuse() -> None:
        raise Refusal("an install or another host's prune is at work there")

    try:
        with fs.locked(root / ".lock", refuse) if (root / ".lock").exists() else contextlib.nullcontext():
            for kind, folder in _unused(host_dir, keep, peers, findings, keeps_downloads):
                findings.remove(kind, folder, bytes_under(folder))
                if not dry_run:
                    # Under another name first, so that half an engine is never taken for one.
                    doomed = root / f"{receipts.PARTIAL}{uuid.uuid4().hex[:8]}"
                    shutil.rmtree(folder.rename(doomed) if kind == "engine" else folder)
            if not dry_run:
                _drop_claims(root, keep)
    except Refusal as refusal:
        findings.spare(root, refusal.cause)


def _unused(
    host_dir: Path, keep: Container[Path], peers: Peers, findings: Findings, keeps_downloads: bool
) -> list[tuple[str, Path]]:
    root = host_dir / "engines"
    found = [("leftovers", folder) for folder in root.glob(f"{receipts.PARTIAL}*")]
    for folder in receipts.installed(root):
        if folder in keep or folder.is_symlink():
            continue
        if reason := peers.objection(folder, root, claims(folder)):
            findings.spare(folder, reason)
        elif work := [edit for edit in integrity.edits(folder) if not edit.endswith("(removed)")]:
            findings.spare(folder, f"it holds someone's work, {some(work)}. Delete it by hand")
        else:
            home = host_dir / "home" / folder.name
            if not peers.objection(home, home.parent, claims(folder)):
                found.append(("compile cache", home))
            found.append(("engine", folder))
    # uv keeps an unpacked copy of every build.
    if not keeps_downloads and any(kind == "engine" for kind, _folder in found):
        found.append(("download cache", host_dir / "cache/uv"))
    return [(kind, folder) for kind, folder in found if folder.is_dir() and not folder.is_symlink()]


def _drop_claims(root: Path, keep: Container[Path]) -> None:
    for folder in list(root.glob(".users/*")):
        if not (root / folder.name).exists():
            shutil.rmtree(folder)
        elif root / folder.name not in keep:
            (folder / claimant()).unlink(missing_ok=True)
