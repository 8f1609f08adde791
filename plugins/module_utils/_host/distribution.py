"""The host's distribution and its packages."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from typing import Any

from .._base import fs

# What the roles install. RHEL 9's own Python, 3.9, is too old for both vLLM and huggingface_hub.
FAMILIES: dict[str, dict[str, Any]] = {
    "debian": {
        "python": "/usr/bin/python3",
        "packages": ["bubblewrap", "ca-certificates", "libnuma1", "python3-venv"],
        "compilers": ["g++", "gcc", "python3-dev"],
        "for_images": ["skopeo", "umoci"],
    },
    "rhel": {
        "python": "/usr/bin/python3.12",
        "packages": ["bubblewrap", "ca-certificates", "numactl-libs", "python3.12", "tar"],
        "compilers": ["gcc", "gcc-c++", "python3.12-devel"],
        "for_images": ["skopeo"],  # the family has no package of umoci
    },
}


def identify() -> dict[str, Any]:
    lines = fs.read_text(Path("/etc/os-release")).splitlines()
    fields = {name: value.strip("\"'") for name, _sign, value in (line.partition("=") for line in lines)}
    kin = f"{fields.get('ID', '')} {fields.get('ID_LIKE', '')}".split()
    family = next((name for name in FAMILIES if name in kin), "other")
    return {
        "id": fields.get("ID", ""),
        "version": fields.get("VERSION_ID", ""),
        "family": family,
        **FAMILIES.get(family, {}),
    }


def missing_packages(system: dict[str, Any]) -> list[str]:
    """Ansible's package modules cannot tell on a bare host in check mode, where python3-apt is absent."""
    names = [*(name for kind in ("packages", "compilers", "for_images") for name in system.get(kind, [])), "haproxy"]
    if shutil.which("dpkg-query"):
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    elif not shutil.which("rpm"):
        return []
    else:
        query = ["rpm", "--query", "--queryformat=installed %{NAME}\n"]
    # Both exit with an error when a name is unknown, and still list the rest.
    lines = subprocess.run([*query, "--", *names], capture_output=True, text=True, check=False).stdout.splitlines()
    return [name for name in names if f"installed {name}" not in lines]
