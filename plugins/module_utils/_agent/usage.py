"""Which engines and snapshots a host needs, and how it tells other hosts."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from .._base import fs, values
from .._host import paths, processes
from .._host.peers import claimant
from .._host.storage import Storage, may_be_same
from .._service import evidence, gateway
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, units
from .._spec.record import Record, kept
from .._spec.release import Release
from .._switch import jobs


class Needs:
    """Holds a folder under any of its paths, since a host can mount one storage twice."""

    def __init__(
        self, records: Iterable[Record], earlier: int, without: Mapping[str, Collection[int]] | None = None
    ) -> None:
        """`without` names the units that do not count, each with its processes."""
        releases, self._storage = [each for known in records for each in _kept(known, earlier)], Storage()
        # A staged release is only in its units. And an option, such as an adapter, can point into any snapshot.
        texts = [json.dumps(values.to_json(releases), ensure_ascii=False), *_servers(without or {})]
        named = {Path(path) for text in texts for path in re.findall(r"/[\w@+./-]+", text)}
        # Text that only looks like a path may be a secret, so only a release's own folder counts if it is not there.
        found = {folder for path in named for folder in (path, *path.parents) if os.path.isdir(folder)}
        found.update(Path(release.engine["path"]) for release in releases)
        found.update(Path(each.path) for release in releases for each in release.weights)
        self._paths = {path.resolve() for path in found}
        self.folders = [self._storage.describe(path) for path in sorted(self._paths)]

    def __contains__(self, path: object) -> bool:
        real = Path(str(path)).resolve()
        folder = self._storage.describe(real)
        return real in self._paths or any(may_be_same(folder, each) for each in self.folders)


def report(store: ServiceStore, earlier: int, token: str | None) -> dict[str, Any]:
    """For another host's prune or sweep. `token` is that run's own, if it has locked this host."""
    verdicts, holder, doubt = (
        {each.service: evidence.weigh(each) for each in store.all()},
        store.host.lease.holder(),
        "",
    )
    if jobs.is_under_way(store.host) or (holder and holder["token"] != token):
        doubt = "is in the middle of another run"
    elif any(each.dispute for each in verdicts.values()):
        doubt = "serves something that its record does not show"
    return {
        "folders": Needs([each.record for each in verdicts.values()], earlier).folders,
        "claimant": claimant(),
        "doubt": doubt,
        "serves": [
            name for name, each in verdicts.items() if not doubt and _serves(store.host.of(name), each.record.current)
        ],
    }


def _kept(known: Record, earlier: int) -> list[Release]:
    return [each.release for each in (known.current, *kept(known.current, known.history, earlier)) if each]


def _servers(without: Mapping[str, Collection[int]]) -> list[str]:
    """The units and command lines of vLLM, also those that someone wrote or started by hand."""
    files = [*paths.UNITS.glob("*.service"), *paths.UNITS.glob("*.service.d/*.conf")]
    texts = [f"{path} {fs.read_text(path)}" for path in files if path.is_file() and path.name not in without]
    pids = {int(path.name) for path in Path("/proc").glob("[0-9]*")}.difference(*without.values())
    texts += [" ".join(processes.command_line(pid)) for pid in pids]
    return [text for text in texts if "vllm" in text]


def _serves(host: Host, current: Deployment | None) -> bool:
    if not current or current.release.is_worker or not all(map(host.systemd.is_active, units(current))):
        return False
    if host.is_drained:
        return False
    return bool(gateway.open_routes(host)) and evidence.observe(host, current).answers(current)
