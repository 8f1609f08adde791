"""A host's part in a bisection: its journal, and the engines that were installed only to be tried."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base import fs
from .._base.pruning import Findings
from .._engine import prune, receipts
from .._engine.uv import Uv
from .._host import paths
from .._host.peers import Peers
from .._service import unit
from .._service.store import ServiceStore
from . import usage

FORMAT = 1


@dataclass(frozen=True)
class Journal:
    store: ServiceStore
    host_dir: Path
    identity: str  # of the ends, the gate and the release, so that another search begins afresh

    @property
    def path(self) -> Path:
        return paths.BISECTIONS / f"{self.identity}.json"

    def search(self) -> dict[str, Any] | None:
        return fs.read_notes(self.path, FORMAT).get("search")

    def save(self, search: Mapping[str, Any]) -> None:
        had = [each.name for each in receipts.installed(self.host_dir / "engines")]
        stored = fs.read_notes(self.path, FORMAT) or {"format": FORMAT, "had": had}
        fs.write_json(self.path, {**stored, "search": search}, 0o600)

    def free_engines(self) -> None:
        """One that still runs stays until the next time."""
        stored, root, cache = fs.read_notes(self.path, FORMAT), self.host_dir / "engines", self.host_dir / "cache/uv"
        host, known, findings = self.store.host, self.store.load(), Findings()
        # The units of earlier trials stay on disk until the host's own release is back.
        ended = [name for name in unit.others(host, known.current) if not host.systemd.is_active(name)]
        needs = usage.Needs([each.load() for each in self.store.all()], 1, without=dict.fromkeys(ended, ()))
        keep = {
            folder
            for folder, receipt in receipts.installed(root).items()
            if folder.name in stored["had"] or receipt["source"] not in stored["search"]["commits"] or folder in needs
        }
        prune.prune(self.host_dir, keep, Peers({}), findings, dry_run=False, keeps_downloads=True)
        if findings.removed and cache.is_dir():
            Uv(root, str(cache)).forget("vllm")
