"""Brings one commit of a repository to disk and proves it whole."""

from __future__ import annotations

import contextlib
import json
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _files
from .._checks import Check, check
from .._errors import Refusal
from . import repository, selection
from .client import Hub
from .manifest import Manifest

PARALLEL_DOWNLOADS = 8
INDEX = "model.safetensors.index.json"


@dataclass(frozen=True)
class Wanted:
    revision: str = "main"
    cache_dir: Path | None = None
    local_dir: Path | None = None
    allow: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    rehash: bool = False


def ensure(hub: Hub, wanted: Wanted, *, dry_run: bool = False) -> dict[str, Any]:
    cache_dir = wanted.cache_dir or hub.default_cache()
    repo_folder = repository.cache_folder(cache_dir, hub.repo)
    commit = hub.resolve(wanted.revision)
    folder = wanted.local_dir or repository.snapshot_folder(cache_dir, hub.repo, commit)
    notes = (wanted.local_dir / ".cache" if wanted.local_dir else repo_folder) / "modelops-vllm"

    listing = None if (notes / f"{commit}.json").exists() else hub.listing(commit)
    with contextlib.nullcontext() if dry_run else _files.locked(notes / "lock"):
        manifest = Manifest(notes / f"{commit}.json", folder)
        if not manifest.files:
            manifest.set_listing(listing or hub.listing(commit))
        names = selection.select(manifest.files, wanted.allow, wanted.ignore)
        if not names:
            raise Refusal(f"No file of {hub.repo} is selected.", "Check allow_patterns and ignore_patterns.")
        needed = manifest.unsound(names, rehash=wanted.rehash)
        needed_bytes = sum(manifest.files[name]["size"] for name in needed)
        _require_space(folder, needed_bytes)
        if not dry_run:
            try:
                _fetch(hub, manifest, needed, commit, cache_dir, wanted.local_dir)
            finally:
                manifest.save()

    total = sum(manifest.files[name]["size"] for name in names)
    if dry_run and needed:
        checks = [check("files", "skipped", f"{len(needed)} files, {_size(needed_bytes)}, would be fetched.")]
    else:
        detail = f"{len(names)} files, {_size(total)}, match the Hub's sizes and hashes."
        checks = [check("files", "pass", detail), *_shards(manifest, names)]
    result = {"changed": bool(needed), "path": str(folder), "commit": commit, "fetched": needed, "bytes": total}
    return {**result, "checks": checks}


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _require_space(folder: Path, needed: int) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if needed > free:
        cause = f"{_size(needed)} must be fetched and {existing} has {_size(free)} free."
        raise Refusal(cause, "Free some space, or set vllm_model_cache_dir to a larger disk.")


def _fetch(hub: Hub, manifest: Manifest, names: list[str], commit: str, cache: Path, local: Path | None) -> None:
    # The second round is for files that the library took from a damaged copy in its cache.
    for force in (False, True):

        def download(name: str, force: bool = force) -> None:
            hub.download(name, commit, cache, local, force=force or (manifest.folder / name).exists())

        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            list(pool.map(download, names))
        names = manifest.unsound(names)
    if names:
        cause = f"After two downloads, these files of {hub.repo} differ from the Hub's listing: {', '.join(names)}."
        raise Refusal(cause, "Suspect the mirror, a proxy or the disk.")


def _shards(manifest: Manifest, names: list[str]) -> list[Check]:
    """The index decides which shards there are. The "of-N" in their names can be wrong."""
    if INDEX not in names:
        return []
    try:
        shards = set(json.loads((manifest.folder / INDEX).read_bytes())["weight_map"].values())
    except (ValueError, KeyError, TypeError, AttributeError):
        return [check("shards", "fail", f"{INDEX} has no readable weight_map.", "Use another revision.")]
    if absent := sorted(shards - set(manifest.files)):
        detail = f"The index names {len(absent)} shards that this commit lacks, such as {absent[0]}."
        return [check("shards", "fail", detail, "The upload is incomplete. Use another revision.")]
    if left_out := shards - set(names):
        return [check("shards", "skipped", f"The patterns leave out {len(left_out)} of {len(shards)} shards.")]
    return [check("shards", "pass", f"All {len(shards)} shards that the index names are present.")]
