"""Turns `nightly` and branch names into commits, once for the whole fleet."""

from __future__ import annotations

import copy
from functools import cache
from pathlib import Path
from typing import Any

from .._engine import options, source
from .._hub import repository


def pin(requests: dict[str, dict[str, Any]], *, endpoint: str | None, token: str | None) -> dict[str, dict[str, Any]]:
    """Each host's request, with commits for its engine and snapshots, and its draft model as a local folder."""
    nightlies: dict[str, str] = {}

    @cache
    def commit_of(repo: str, revision: str) -> str:
        return repository.resolve(repo, revision, endpoint=endpoint, token=token)

    pinned = copy.deepcopy(requests)
    for request in pinned.values():
        engine = request["engine"]
        if engine["source"] == "nightly":
            # One commit for all variants too: their nightly indexes do not move at the same moment.
            if engine["index"] not in nightlies:
                nightlies[engine["index"]] = source.nightly_commit(engine["index"], engine["variant"])
            engine["source"] = nightlies[engine["index"]]
        for snapshot in request["snapshots"]:
            snapshot["commit"] = commit_of(snapshot["repo"], snapshot.pop("revision"))
            snapshot["path"] = str(
                repository.snapshot_folder(Path(request["cache_dir"]), snapshot["repo"], snapshot["commit"])
            )
        if len(request["snapshots"]) > 1:
            request["serve"] = options.merge(
                request["serve"], {"speculative-config.model": request["snapshots"][1]["path"]}
            )
    return pinned
