"""What the gateway's settings on a host protect, and whether they are the ones that it runs with."""

from __future__ import annotations

import re
from pathlib import Path

from .._base import fs
from .._host import paths
from .._host.haproxy import UNIT
from . import gateway
from .host import Host

KEY = paths.GATEWAY_SETTINGS.with_name("key.sha256")
TEAMS = paths.GATEWAY_SETTINGS.with_name("teams.map")
CERTIFICATE = paths.GATEWAY_SETTINGS.with_name("tls.pem")
BIND = re.compile(r"^\s*bind (?P<address>\S+):(?P<port>\d+)(?P<tls> ssl)?", re.MULTILINE)


def protection(host: Host, key_sha256: str = "", teams_sha256: str = "") -> dict[str, bool]:
    """`is_key_same` says whether the gateway has loaded the key with that hash, or has none if it is empty."""
    settings = host.disk.read(paths.GATEWAY_SETTINGS) + _loaded(host)
    if "frontend " in settings:
        has_key, has_tls = safeguards(settings).values()
    else:  # the files outlive their use, so they count only where the settings are gone
        has_key, has_tls = any(map(host.disk.exists, (KEY, TEAMS))), host.disk.exists(CERTIFICATE)
    keys = _versions(host, KEY, has_key and ("frontend " not in settings or KEY.name in settings))
    teams = {each and fs.digest_of(each.encode()) for each in _versions(host, TEAMS, TEAMS.name in settings)}
    return {"has_key": has_key, "has_tls": has_tls, "is_key_same": (keys, teams) == ({key_sha256}, {teams_sha256})}


def safeguards(settings: str) -> dict[str, bool]:
    signs = {"has_key": r"^\s*acl has_key ", "has_tls": r"^\s*bind \S+ ssl "}
    return {name: re.search(sign, settings, re.MULTILINE) is not None for name, sign in signs.items()}


def _versions(host: Host, path: Path, is_used: bool) -> set[str]:
    """Of a file of keys: as it is stored, and as the gateway has loaded it."""
    stored = host.disk.read(path).strip()
    return {stored, host.disk.read(paths.GATEWAY_LOADED / path.name).strip() or stored} if is_used else {""}


def drift(host: Host) -> list[str]:
    if not host.disk.exists(paths.GATEWAY_SETTINGS):
        return [f"{paths.GATEWAY_SETTINGS} is missing"]
    found, settings = [], host.disk.read(paths.GATEWAY_SETTINGS)
    if _loaded(host) not in ("", settings):
        found.append(f"{paths.GATEWAY_SETTINGS} was changed after the gateway had loaded it")
    if gateway.SERVER.search(settings):
        found.append(f"{paths.GATEWAY_SETTINGS} names a server of its own")
    if not host.starts_at_boot(UNIT):
        found.append(f"{UNIT} does not start at boot")
    return found


def _loaded(host: Host) -> str:
    return host.disk.read(paths.GATEWAY_LOADED / paths.GATEWAY_SETTINGS.name)
