"""The host's distribution and its packages."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from .. import _files


def identify() -> dict[str, str]:
    lines = _files.read_text(Path("/etc/os-release")).splitlines()
    fields = {name: value.strip("\"'") for name, _sign, value in (line.partition("=") for line in lines)}
    kin = f"{fields.get('ID', '')} {fields.get('ID_LIKE', '')}".split()
    family = next((name for name in ("debian", "rhel") if name in kin), "other")
    return {"id": fields.get("ID", ""), "version": fields.get("VERSION_ID", ""), "family": family}


def missing_packages(names: list[str]) -> list[str]:
    """Ansible's package modules cannot tell on a bare host in check mode, where python3-apt is absent."""
    if not names:
        return []
    if shutil.which("dpkg-query"):
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    elif not shutil.which("rpm"):
        return []
    else:
        query = ["rpm", "--query", "--queryformat=installed %{NAME}\n"]
    # Both exit with an error when a name is unknown, and still list the rest.
    lines = subprocess.run([*query, "--", *names], capture_output=True, text=True, check=False).stdout.splitlines()
    return [name for name in names if f"installed {name}" not in lines]
