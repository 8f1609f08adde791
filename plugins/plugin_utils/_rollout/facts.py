"""Finds the hosts' attempts among Ansible's variables."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base import fs, values
from .attempt import FACT, Attempt


def attempt_in(variables: Mapping[str, Any], host: str) -> Attempt | None:
    """A step for the whole fleet leaves every host with all attempts, and a host's own step only with its own."""
    stored = variables.get(FACT, {}).get("hosts", {}).get(host)
    if stored and "kept_in" in stored:
        stored = fs.read_json(Path(stored["kept_in"]))
    return Attempt.from_json(stored) if stored else None


def set_aside(attempt: Attempt, folder: str) -> dict[str, Any]:
    """For a step that fails, whose whole result Ansible prints. A rescue reads only the holder from the fact."""
    path = Path(folder, f"{attempt.holder['id']}.json")
    fs.write_json(path, values.to_json(attempt), 0o600)
    return {"holder": attempt.holder, "kept_in": str(path)}


def attempt_of(hostvars: Any, host: str) -> Attempt | None:
    return attempt_in(hostvars.raw_get(host), host)
