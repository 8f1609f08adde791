"""The files that came with a release, in a folder that is named by their content."""

from __future__ import annotations

import shutil
from collections.abc import Container
from pathlib import Path

from .._base import fs
from .._base.progress import some
from .._base.pruning import Findings, bytes_under
from .._host.peers import Peers
from .._spec.release import Files

FOLDER = "files"  # in vllm_host_dir


def place(host_dir: str, digests: dict[str, str]) -> Files:
    return Files(str(Path(host_dir, FOLDER, fs.fingerprint(digests)[:16])), digests)


def faults(files: Files | None) -> list[str]:
    if not files:
        return []
    paths = {name: Path(files.folder, name) for name in files.digests}
    wrong = [name for name, path in paths.items() if not path.is_file() or fs.digest(path) != files.digests[name]]
    return [f"{some(wrong)} in {files.folder} was edited or removed"] if wrong else []


def prune(host_dir: Path, keep: Container[Path], peers: Peers, findings: Findings, *, dry_run: bool) -> None:
    root = host_dir / FOLDER
    for folder in sorted(each for each in root.glob("[0-9a-f]" * 16) if each not in keep):
        if reason := peers.objection(folder, root, root / ".users" / folder.name):
            findings.spare(folder, reason)
            continue
        findings.remove("files", folder, bytes_under(folder))
        if not dry_run:
            shutil.rmtree(folder)
