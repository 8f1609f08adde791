"""Gives a router its files and has it load them. If it will not, it keeps those that it had."""

from __future__ import annotations

import contextlib
import csv
import os
import pwd
import shutil
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._base import commands, fs, values
from .._base.errors import Refusal
from .._host import accounts, certificate, haproxy, ownership, paths
from .._host.systemd import boot_link
from .._service import gateway_settings
from .._service.host import Host
from . import backends
from .backends import Member

FORMAT = 1
# The one for large bodies comes first, since the other hands requests to it.
PROCESSES = ("vllm-router-large", "vllm-router")
UNITS = [f"{name}.service" for name in PROCESSES]
SETTINGS, FLEET = "haproxy.cfg", "fleet.json"
PRIVATE = ("key.sha256", "teams.map", "tls.pem", "tls.pem.key")
PATIENCE = 10
FIRST_POLLS = 1.2
SEE_LOG = f"Check that its address and port are free, and see `journalctl -u {UNITS[1]}`."

Files = dict[Path, bytes]


@dataclass(frozen=True)
class Wanted:
    files: Mapping[str, str]
    units: Mapping[str, str]
    members: Mapping[str, Member]
    fleet: Sequence[str]  # one of these that is not among `members` stays as the router last knew it
    hashes: Mapping[str, str] = field(default_factory=dict, repr=False)
    tls_files: Sequence[str] = ()
    authorities: str = ""


def look() -> dict[str, bool]:
    settings = fs.read_text(paths.ROUTER / SETTINGS)
    return {"is_set_up": bool(settings), **gateway_settings.safeguards(settings)}


def ensure(host: Host, wanted: Wanted, *, dry_run: bool) -> dict[str, Any]:
    ownership.require_units(UNITS)
    certificate.require(map(Path, wanted.tls_files))
    with contextlib.nullcontext() if dry_run else fs.locked(paths.RUNTIME / "router.lock"):
        members = _members(wanted)
        files, digest = _files(wanted, members)
        before = {path: path.read_bytes() for path in _installed()}
        is_in_line = before == files and all(_loaded(name) == digest for name in PROCESSES)
        is_in_line = is_in_line and all(map(host.starts_at_boot, UNITS))
        shown = [path for path in files if before.get(path) != files[path] and path.suffix in (".cfg", ".service")]
        diff = [host.disk.diff(path, files[path].decode()) for path in shown]
        if not (is_in_line or dry_run):
            _apply(host, files, before, digest)
    return {"changed": not is_in_line, "diff": diff, "hosts": _states(host, members, is_fresh=not is_in_line)}


def remove(host: Host, *, dry_run: bool) -> dict[str, Any]:
    found = _installed()
    if found and not dry_run:
        _take_down(host)
        shutil.rmtree(paths.ROUTER, ignore_errors=True)
        if not paths.GATEWAY_SETTINGS.exists() and accounts.was_created(accounts.GATEWAY):
            accounts.delete(accounts.GATEWAY)
        host.disk.remove_if_empty(paths.ROUTER.parent)
    return {"changed": bool(found)}


def _members(wanted: Wanted) -> dict[str, Member]:
    stored = fs.read_notes(paths.ROUTER / FLEET, FORMAT).get("hosts", {})
    known = {**{name: values.from_json(Member, each) for name, each in stored.items()}, **wanted.members}
    return {name: each for name, each in sorted(known.items()) if name in wanted.fleet and (each.names or each.staged)}


def _files(wanted: Wanted, members: Mapping[str, Member]) -> tuple[Files, str]:
    """With a digest of them all, which a process that has loaded them shows as its description."""
    texts = {**wanted.files, **wanted.hashes, **backends.render(members)}
    for name, each in members.items():
        if each.certificate:
            texts[backends.trust_file(name)] = each.certificate + (_authorities(wanted) if each.issued_to else "")
    files = {paths.ROUTER / name: text.encode() for name, text in texts.items()}
    files.update({paths.ROUTER / name: Path(it).read_bytes() for name, it in zip(PRIVATE[2:], wanted.tls_files)})
    digest = fs.fingerprint({path.name: fs.digest_of(content) for path, content in files.items()})[:16]
    files[paths.ROUTER / "servers.cfg"] += f"\nglobal\n    description {digest}\n".encode()
    files[paths.ROUTER / FLEET] = fs.as_json({"format": FORMAT, "hosts": values.to_json(members)}).encode()
    return {**files, **{paths.UNITS / name: text.encode() for name, text in wanted.units.items()}}, digest


def _authorities(wanted: Wanted) -> str:
    of_the_system = ssl.get_default_verify_paths().cafile
    return wanted.authorities + (certificate.public_part(Path(of_the_system)) if of_the_system else "")


def _installed() -> list[Path]:
    units = [paths.UNITS / name for name in UNITS if not ownership.foreign_unit(name)]
    return [path for path in (*sorted(paths.ROUTER.glob("[!.]*")), *units) if path.is_file()]


def _apply(host: Host, files: Files, before: Files, digest: str) -> None:
    try:
        _write(host, files)
        arguments = ["-c", "-f", paths.ROUTER / SETTINGS, "-f", paths.ROUTER / "servers.cfg"]
        commands.run(
            [ownership.HAPROXY, *map(str, arguments)], remedy="Check the certificate and the hosts' addresses."
        )
        host.systemd.systemctl("enable", *UNITS)
        for name, unit in zip(PROCESSES, UNITS):
            if _loaded(name) != digest:
                host.systemd.systemctl("reload-or-restart", unit)
            if not host.clock.wait(lambda name=name: _loaded(name) == digest, PATIENCE):  # type: ignore[misc]
                raise Refusal("HAProxy has not loaded them.")
    except (Refusal, OSError) as error:
        if not before:
            _take_down(host)
        _write(host, before)
        with contextlib.suppress(Refusal):
            host.systemd.systemctl("reload-or-restart", *UNITS)
        raise Refusal(f"The router did not take its settings, and keeps those that it had. {error}", SEE_LOG) from error


def _write(host: Host, files: Files) -> None:
    for path, content in files.items():
        fs.write(path, content, 0o400 if path.name in PRIVATE else 0o644)
        if path.name in PRIVATE:
            os.chown(path, pwd.getpwnam(accounts.GATEWAY).pw_uid, -1)
    for path in set(_installed()) - set(files):
        path.unlink()
    host.systemd.systemctl("daemon-reload")


def _take_down(host: Host) -> None:
    ours = [name for name in UNITS if not ownership.foreign_unit(name)]
    host.systemd.stop(ours)
    for name in ours:
        host.disk.remove(boot_link(name))
        host.disk.remove(paths.UNITS / name)
    host.systemd.systemctl("daemon-reload")


def _ask(process: str, command: str) -> str:
    with contextlib.suppress(OSError):
        return haproxy.ask(Path("/run", process, "admin.sock"), command)
    return ""


def _loaded(process: str) -> str:
    return _ask(process, "show info").partition("description: ")[2].partition("\n")[0]


def _states(host: Host, members: Mapping[str, Member], *, is_fresh: bool) -> dict[str, str]:
    """For each host, `ready`, or what the router last heard of it."""
    host.clock.sleep(FIRST_POLLS * is_fresh)
    rows = list(csv.DictReader(_ask(PROCESSES[1], "show stat -1 4 -1").splitlines()))

    def state(name: str) -> str:
        own = [row for row in rows if row["svname"] == backends.server_name(name)]
        if any(row["status"].startswith("UP") for row in own):
            return "ready"
        return "not ready" if not own or own[0]["check_code"] == "503" else f"out of reach ({own[0]['check_desc']})"

    return {name: state(name) for name in members}
