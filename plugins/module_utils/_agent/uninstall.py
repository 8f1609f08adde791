"""Deletes what the collection created on a host, once its units are gone. What it cannot tell to be its own stays."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._base import fs
from .._base.errors import Refusal
from .._base.pruning import Findings, bytes_under
from .._engine import prune as engines
from .._engine import receipts
from .._gates.quality import harness
from .._host import accounts, certificate, ownership, paths
from .._host.peers import Peers
from .._service import carried, unit
from .._service.store import ServiceStore
from .._spec.record import EMPTY, Record
from .._weights import sources
from .._weights.hub import leaving as weights
from . import usage

CACHES = ("cache/uv", "cache/fit", "cache/model-check", harness.ENVIRONMENT, harness.DATA)


@dataclass(frozen=True)
class Asked:
    """The places that today's variables name. The record adds those of earlier runs."""

    host_dir: Path
    cache_dir: Path
    user: str
    tls_files: Sequence[Path] = ()
    weights: bool = False
    peers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # what each host of the fleet needs
    leaving: Sequence[str] = ()  # those among them that are being uninstalled, and so need nothing


@dataclass
class Sweeper:
    dry_run: bool
    findings: Findings = field(default_factory=Findings)

    def delete(self, kind: str, path: Path) -> None:
        if not os.path.lexists(path) or any(each["path"] == str(path) for each in self.findings.removed):
            return
        self.findings.remove(kind, path, bytes_under(path))
        if not self.dry_run:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def tidy(self, folders: Iterable[Path]) -> None:
        """Those that are empty now."""
        for folder in () if self.dry_run else folders:
            with contextlib.suppress(OSError):
                folder.rmdir()


def uninstall(store: ServiceStore, asked: Asked, *, dry_run: bool) -> dict[str, Any]:
    host, sweeper = store.host, Sweeper(dry_run)
    known = replace(EMPTY, history=tuple(it for each in store.all() for it in each.load().served))
    if (ours := [name for each in store.all() for name in unit.installed(each.host)]) and not dry_run:
        raise Refusal(f"{ours[0]} is still installed.", "Run the whole uninstall playbook.")
    releases = [each.release for each in known.served]
    nothing = {"folders": [], "doubt": ""}
    peers = Peers({name: {**each, **nothing} if name in asked.leaving else each for name, each in asked.peers.items()})
    keep = usage.Needs([], 0, without={name: host.systemd.pids(name) for name in ours})
    users = [name for name in sorted({asked.user, *(each.user for each in releases)}) if accounts.was_created(name)]
    earlier = (Path(each.home).parent.parent for each in releases)
    host_dirs = sorted({asked.host_dir, *filter(_has_our_tools, earlier)})
    caches = (sources.of(each).cache for release in releases for each in release.weights)
    for cache in sorted({asked.cache_dir, *filter(None, caches)}):
        weights.leave(cache, keep, peers, users, sweeper.findings, delete=asked.weights, dry_run=dry_run)
        sweeper.tidy(folder for folder in [cache] if folder.parent in host_dirs)
    for folder in host_dirs:
        _host_dir(sweeper, folder, known, users, keep, peers)
    for name in (*users, *filter(accounts.was_created, [accounts.GATEWAY])):
        _account(sweeper, name)
    for name in dict.fromkeys(each.unit for deployment in known.served for each in deployment.took_over):
        sweeper.findings.spare(Path(name), "a takeover disabled this unit of yours, and it stays so")
    # The record goes last, so that a run which fails before that can be repeated.
    _fixed_places(sweeper, asked.tls_files, ours)
    if not dry_run:
        host.systemd.systemctl("daemon-reload")
    return sweeper.findings.result(dry_run=dry_run)


def _host_dir(sweeper: Sweeper, folder: Path, known: Record, users: list[str], keep: usage.Needs, peers: Peers) -> None:
    root, findings = folder / "engines", sweeper.findings
    engines.prune(folder, keep, peers, findings, dry_run=sweeper.dry_run)
    if reason := folder.exists() and peers.objection(folder, folder, root / ".users" / "-"):
        findings.spare(folder, reason)
        return
    going = {each["path"] for each in findings.removed}
    if root.is_dir() and not [each for each in receipts.installed(root) if str(each) not in going]:
        sweeper.delete("interpreters", root / ".python")
        sweeper.delete("claims", root / ".users")
        sweeper.delete("lock", root / ".lock")
    if not _has_our_tools(folder):  # its `home` and `cache` could be anyone's
        return
    # Someone else's engine has a home too, and so has a release that never passed.
    uids = {account.pw_uid for name in users if (account := accounts.find(name))}
    homes = {Path(each.release.home) for each in known.served}
    for home in sorted(folder.glob("home/*")):
        if home in homes or home.lstat().st_uid in uids:
            sweeper.delete("compile cache", home)
    carried.prune(folder, keep, peers, findings, dry_run=sweeper.dry_run)
    for name in CACHES:
        sweeper.delete("cache", folder / name)
    sweeper.delete("tools", folder / "tools")
    sweeper.tidy([root, folder / carried.FOLDER, folder / "home", folder / "cache", folder])
    # uv leaves this when it looks for a login, also if there is none.
    if not (sweeper.dry_run or paths.UV_LOGINS.exists()):
        Path(f"{paths.UV_LOGINS}.lock").unlink(missing_ok=True)
        sweeper.tidy(list(paths.UV_LOGINS.parents)[:4])


def _has_our_tools(folder: Path) -> bool:
    return fs.read_text(folder / "tools/requirements.txt").startswith(ownership.TOOLS_MARK)


def _account(sweeper: Sweeper, name: str) -> None:
    if not sweeper.dry_run:
        try:
            accounts.delete(name)
        except Refusal as refusal:
            sweeper.findings.spare(Path(name), f"the account could not be deleted. {refusal.cause}")
            return
    sweeper.findings.remove("account", Path(name), None)


def _fixed_places(sweeper: Sweeper, tls_files: Sequence[Path], units: Sequence[str]) -> None:
    """`units` are those that check mode has left. Their guards go with them."""
    for path in filter(certificate.is_ours, tls_files):
        sweeper.delete("certificate", path)
    found = paths.GUARD_DROP_INS.glob(f"vllm-*.service.d/{unit.GUARD_FILE}")
    guards = [path for path in found if path.parent.stem not in units]
    for path in (paths.NEEDRESTART, *guards, paths.GUARD.parent, paths.GATEWAY_SETTINGS.parent, paths.GATEWAY_LOADED):
        sweeper.delete("settings", path)
    for path in (*paths.DRAINED.parent.glob("drained*.json"), paths.RECORD_COPY, paths.STATE):
        sweeper.delete("record", path)
    if sweeper.findings.removed:
        made = [
            paths.NEEDRESTART.parent,
            paths.NEEDRESTART.parents[1],
            paths.GUARD_DROP_INS,
            paths.GUARD_DROP_INS.parent,
        ]
        sweeper.tidy([*(path.parent for path in guards), paths.RECORD_COPY.parent, *made])
    if not sweeper.dry_run:  # this very run has made it, if no other has
        shutil.rmtree(paths.RUNTIME, ignore_errors=True)
