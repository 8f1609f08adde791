"""Which of a host's earlier releases have lost their weights, their files or their engine."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .._engine import runtimes
from .._spec.record import Record
from .._spec.release import Release, Snapshot
from .._weights import sources
from .._weights.hub.source import named_in
from . import carried


def gone(known: Record) -> dict[str, str]:
    """The reason, by each such release's id. It hashes no weights."""
    loss_of = cache(lambda snapshot: sources.of(snapshot).loss())
    return {each.id: reason for each in known.history if (reason := _reason(each.release, loss_of))}


def of_engine(release: Release) -> list[str]:
    runtime = runtimes.of(Path(release.engine["path"]))
    return [] if runtimes.exists(runtime) else [f"{runtime.root.locate(runtime.vllm)} is missing"]


def _reason(release: Release, loss_of: Callable[[Snapshot], str]) -> str:
    # An option can point into any snapshot.
    named = [f"{path} is missing" for path in named_in(json.dumps(release.serve)) if not os.path.exists(path)]
    losses = filter(None, map(loss_of, release.weights))
    return "; ".join(dict.fromkeys([*of_engine(release), *named, *losses, *carried.faults(release.files)]))
