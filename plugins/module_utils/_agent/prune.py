"""Frees the engines, snapshots and files that no host needs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._base.errors import Refusal
from .._base.pruning import Findings
from .._engine import prune as engines
from .._host.lease import TOKEN_VARIABLE
from .._host.peers import Peers
from .._service import carried
from .._service.store import ServiceStore
from .._switch import jobs
from .._weights.hub import prune as snapshots
from . import usage


def prune(
    store: ServiceStore,
    host_dir: Path,
    cache_dir: Path,
    earlier: int,
    answers: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    dry_run: bool,
) -> dict[str, Any]:
    """`answers` holds what the inventory's other hosts need."""
    if earlier < 1:
        raise Refusal("The release to roll back to is always kept.", "Keep at least 1.")
    if jobs.switch(store.host):
        raise Refusal("The host is in the middle of a switch.", "Run this again when that has ended.")
    if (token := os.environ.get(TOKEN_VARIABLE)) and not dry_run:
        store.host.lease.require_free(token)  # the run's lock can expire while it waits for other hosts to answer
    findings, keep, peers = (
        Findings(),
        usage.Needs([each.load() for each in store.all()], earlier),
        Peers(answers or {}),
    )
    # The weights first, while the answers are fresh: an engine is many files, and slow to check.
    snapshots.prune(cache_dir, keep, peers, findings, dry_run=dry_run)
    engines.prune(host_dir, keep, peers, findings, dry_run=dry_run)
    carried.prune(host_dir, keep, peers, findings, dry_run=dry_run)
    return findings.result(dry_run=dry_run)
