"""Which of a host's earlier releases have lost their weights or their engine."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .._base.progress import some
from .._spec.record import Record
from .._spec.release import Release, Snapshot
from .._weights.hub import selection
from .._weights.hub.ledger import UNPROVED
from .._weights.hub.store import Store

SNAPSHOT = re.compile(r"(?<![\w:/])/[\w@+./-]+/snapshots/[0-9a-f]{40}")


def gone(known: Record) -> dict[str, str]:
    """The reason, by each such release's id. It hashes no weights."""
    fault_of = cache(_fault)
    return {each.id: reason for each in known.history if (reason := _reason(each.release, fault_of))}


def _reason(release: Release, fault_of: Callable[[Snapshot], str]) -> str:
    # An option, such as an adapter, can point into any snapshot.
    needed = [f"{release.engine['path']}/bin/vllm", *SNAPSHOT.findall(json.dumps(release.serve))]
    found = [f"{path} is missing" for path in needed if not os.path.exists(path)]
    return "; ".join([*found, *filter(None, map(fault_of, release.snapshots))])


def _fault(snapshot: Snapshot) -> str:
    folder = Path(snapshot.path)
    store = Store(folder.parent.parent)
    try:
        names, manifest, ledger = os.listdir(folder), store.manifest(snapshot.commit), store.ledger()
        faults = {name: ledger.glance(folder / name, manifest.files[name]) for name in manifest.selected}
    except OSError:
        return f"{folder} is missing"
    if damaged := [f"{name} ({fault})" for name, fault in faults.items() if fault not in (None, UNPROVED)]:
        return f"{folder} differs from its manifest in {some(damaged)}"
    return "" if manifest.selected or selection.has_weights(names) else f"{folder} holds no weights"
