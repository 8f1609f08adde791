"""Decides which engines and snapshots a host still needs."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from .. import _files
from .._engine import prune as engines
from .._errors import Refusal
from .._host import paths
from .._hub import prune as snapshots
from .._pruning import Findings
from . import jobs, record, unit


def prune(host_dir: Path, cache_dir: Path, earlier: int, *, dry_run: bool) -> dict[str, Any]:
    if earlier < 1:
        raise Refusal("The release to roll back to is always kept.", "Keep at least 1.")
    if jobs.switch():
        raise Refusal("The host is in the middle of a switch.", "Run this again when that has ended.")
    findings, keep = Findings(), _needed(earlier)
    engines.prune(host_dir, keep, findings, dry_run=dry_run)
    snapshots.prune(cache_dir, keep, findings, dry_run=dry_run)
    return findings.result(dry_run=dry_run)


def _needed(earlier: int) -> set[Path]:
    known = record.load()
    releases = [each["release"] for each in (known["current"], *known["history"][:earlier]) if each]
    # A staged release is only in its units. And an option, such as an adapter, can point into any snapshot.
    texts = [
        json.dumps(releases, ensure_ascii=False),
        *(_files.read_text(paths.UNITS / name) for name in unit.installed()),
    ]
    named = {Path(path) for text in texts for path in re.findall(r"/[\w@+./-]+", text)}
    return {Path(os.path.realpath(folder)) for path in named for folder in (path, *path.parents)}
