"""One commit in the Hub's cache, held to its manifest. None of this asks the Hub."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..._base.progress import some
from .. import adapter
from ..model_config import CONFIG_FILE, MISTRAL_FILE
from . import loading, selection
from .ledger import UNPROVED
from .store import Store

SNAPSHOT = re.compile(r"(?<![\w:/])/[\w@+./-]+/snapshots/[0-9a-f]{40}")


@dataclass(frozen=True)
class Cached:
    path: Path
    commit: str

    @property
    def cache(self) -> Path | None:
        return self.path.parents[2] if self.path.parent.name == "snapshots" else None

    def faults(self, loader: loading.Loader, *, hashing: bool) -> list[str]:
        if not any((self.path / name).exists() for name in (CONFIG_FILE, MISTRAL_FILE, adapter.CONFIG_FILE)):
            return [f"{self.path}/config.json is missing"]
        known, found = self._store.manifest(self.commit).files, self._differences(hashing=hashing)
        if known and (strays := loader.strays(loading.files_in(self.path), known)):
            found.append(f"{self.path} also holds {some(strays)}, which vLLM would load")
        return found

    def loss(self) -> str:
        try:
            names, found = os.listdir(self.path), self._differences(hashing=False, passed_over=UNPROVED)
        except OSError:
            return f"{self.path} is missing"
        has_weights = self._store.manifest(self.commit).selected or selection.has_weights(names)
        return found[0] if found else "" if has_weights else f"{self.path} holds no weights"

    def claims(self) -> list[Path]:
        return [self._store.claim(self.commit)] if self.commit in self._store.commits() else []

    def mounts(self) -> list[Path]:
        return [self._store.root if self.cache else self.path]

    @property
    def _store(self) -> Store:
        return Store(self.path.parent.parent)

    def _differences(self, *, hashing: bool, passed_over: str = "") -> list[str]:
        manifest, ledger = self._store.manifest(self.commit), self._store.ledger()
        faults = {name: ledger.glance(self.path / name, manifest.files[name]) for name in manifest.selected}
        for name, fault in faults.items():
            if hashing and fault == UNPROVED:
                faults[name] = ledger.examine(self.path / name, manifest.files[name])
        damaged = [f"{name} ({fault})" for name, fault in faults.items() if fault and fault != passed_over]
        return [f"{self.path} differs from its manifest in {some(damaged)}"] if damaged else []


def named_in(text: str) -> list[str]:
    """The folders of the snapshots that a text points into."""
    return SNAPSHOT.findall(text)
