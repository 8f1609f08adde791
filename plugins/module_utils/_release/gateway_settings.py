"""What the gateway's settings on a host protect, and whether they are the ones that it runs with."""

from __future__ import annotations

import re

from .. import _files
from .._host import paths, systemd
from . import gateway


def protection() -> dict[str, bool]:
    return {"has_key": _has(r"^\s*acl has_key ", "key.sha256"), "has_tls": _has(r"^\s*bind \S+ ssl ", "tls.pem")}


def drift() -> list[str]:
    if not paths.GATEWAY_SETTINGS.exists():
        return [f"{paths.GATEWAY_SETTINGS} is missing"]
    found, settings = [], _files.read_text(paths.GATEWAY_SETTINGS)
    if _loaded() not in ("", settings):
        found.append(f"{paths.GATEWAY_SETTINGS} was changed after the gateway had loaded it")
    if gateway.SERVER.search(settings):
        found.append(f"{paths.GATEWAY_SETTINGS} names a server of its own")
    if not systemd.boot_link(gateway.UNIT).exists():
        found.append(f"{gateway.UNIT} does not start at boot")
    return found


def _has(line: str, file: str) -> bool:
    """The file outlives its use, so it counts only where the settings are gone."""
    settings = _files.read_text(paths.GATEWAY_SETTINGS) + _loaded()
    if "frontend " not in settings:
        return paths.GATEWAY_SETTINGS.with_name(file).exists()
    return re.search(line, settings, re.MULTILINE) is not None


def _loaded() -> str:
    return _files.read_text(paths.GATEWAY_LOADED / paths.GATEWAY_SETTINGS.name)
