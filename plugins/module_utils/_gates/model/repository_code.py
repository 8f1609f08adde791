"""Which of a repository's code a host has not yet trusted. It reads files, runs none, and needs nothing installed."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._base.web import Setback
from ..._spec import options
from ..._spec.record import Record
from ..._spec.release import is_folder
from ..._weights import model_config
from ..._weights.hub import manifest, repository
from ..._weights.hub.headers import Remote
from ..._weights.hub.store import Store

# Python, and what Python code can load, compile or start.
SUFFIXES = (".py", ".pyc", ".pyz", ".so", ".sh", ".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".pkl", ".whl")


@dataclass(frozen=True)
class Commit:
    """Read from the host's cache where that has the file, and otherwise from the Hub."""

    remote: Remote
    cache: Path

    @cached_property
    def files(self) -> dict[str, manifest.Entry]:
        known = self._store.manifest(self.remote.commit).files
        return known or manifest.entries(self.remote.repo, self.remote.tree(recursive=True))

    @property
    def code(self) -> list[str]:
        return [name for name in self.files if name.lower().endswith(SUFFIXES)]

    @cached_property
    def auto_maps(self) -> dict[str, list[str]]:
        """For each config that has an `auto_map`, the classes that it names."""
        found = {}
        for name, entry in self.files.items():
            if name.endswith("config.json") and "/" not in name and 0 < entry["size"] <= model_config.MAX_BYTES:
                text = self._read(name)
                with contextlib.suppress(Refusal):  # the engine could not read it either
                    found[name] = sorted(_classes(model_config.parse(name, text)))
        return {name: classes for name, classes in found.items() if classes}

    @property
    def _store(self) -> Store:
        return Store(repository.cache_folder(self.cache, self.remote.repo))

    def _read(self, name: str) -> bytes:
        path = self._store.folder(self.remote.commit) / name
        return path.read_bytes() if path.is_file() else self.remote.read(name, self.files[name]["size"])


def review(
    snapshots: Sequence[Mapping[str, str]],
    serve: Mapping[str, Any],
    known: Record,
    cache: Path,
    *,
    endpoint: str | None,
    token: str | None,
) -> Iterator[Check]:
    """A warning for each repository whose code differs from what this host last trusted of it."""
    if not options.trusts_code(serve):
        return
    overrides = list(_classes(options.as_mapping("hf-overrides", serve.get("hf-overrides"))))
    for number, snapshot in enumerate(snapshots):
        repo = snapshot["repo"]
        if is_folder(repo):  # the operator's own
            continue
        commit = _resolved(repo, snapshot["commit"], cache, endpoint, token)
        last = _last_trusted(repo, known)
        if last == commit:
            continue
        new, since = Commit(Remote(repo, commit, endpoint, token), cache), "that this host has not trusted before"
        lists = {"New": new.code}
        if last:
            try:
                lists = _differences(Commit(Remote(repo, last, endpoint, token), cache), new)
                since = f"that differs from {last[:12]}, which this host last trusted"
            except Refusal:
                since = f"that cannot be compared with {last[:12]}, which this host last trusted"
        classes = [*(each for named in new.auto_maps.values() for each in named), *([] if number else overrides)]
        lists["From other repositories, at no fixed commit"] = [
            f"{each.rpartition('.')[0]}.py" for each in classes if "--" in each
        ]
        said = [f"{what}: {', '.join(map(_shown, sorted(set(names))))}." for what, names in lists.items() if names]
        if said:
            detail = f"trust-remote-code lets {repo} at {commit[:12]} run code {since}. {' '.join(said)}"
            yield check("repository_code", "warn", detail, "Read these files, or name a commit that you have read.")


def _resolved(repo: str, revision: str, cache: Path, endpoint: str | None, token: str | None) -> str:
    """As the fetch will resolve it, which goes by the cache when the Hub is out of reach."""
    try:
        return repository.resolve(repo, revision, endpoint=endpoint, token=token)
    except Setback:
        ref = Store(repository.cache_folder(cache, repo)).ref(repo, revision)
        if ref and ref.is_file():
            return ref.read_text().strip()
        raise


def _last_trusted(repo: str, known: Record) -> str | None:
    releases = (each.release for each in known.served if options.trusts_code(each.release.serve))
    return next((each.commit for release in releases for each in release.snapshots if each.repo == repo), None)


def _differences(old: Commit, new: Commit) -> dict[str, list[str]]:
    maps = {*old.auto_maps, *new.auto_maps}
    return {
        "Changed": [name for name in new.code if name in old.files and old.files[name] != new.files[name]],
        "Added": [name for name in new.code if name not in old.files],
        "Removed": [name for name in old.code if name not in new.files],
        "With another auto_map": [name for name in maps if old.auto_maps.get(name) != new.auto_maps.get(name)],
    }


def _classes(value: Any, *, is_named: bool = False) -> Iterator[str]:
    """Each is `module.Class`, or `org/repo--module.Class`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _classes(inner, is_named=is_named or key == "auto_map")
    elif isinstance(value, list):
        for inner in value:
            yield from _classes(inner, is_named=is_named)
    elif is_named and isinstance(value, str):
        yield value


def _shown(name: str) -> str:
    """A name must not move the console's cursor over the others."""
    return name if name.isprintable() else json.dumps(name)
