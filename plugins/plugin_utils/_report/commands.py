"""Commands that an operator can type as they stand."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._variables import COLLECTION

# The options of ansible-playbook that say how to reach the hosts, by their names in its parser. None holds a secret.
REPEATED = {
    "remote_user": "--user",
    "private_key_file": "--private-key",
    "vault_ids": "--vault-id",
    "vault_password_files": "--vault-password-file",
    "connection_password_file": "--connection-password-file",
    "become_password_file": "--become-password-file",
    "ask_pass": "--ask-pass",
    "become_ask_pass": "--ask-become-pass",
    "ask_vault_pass": "--ask-vault-pass",
}


def launcher(playbook: str, arguments: Mapping[str, Any], inventories: Sequence[str]) -> list[str]:
    """How to start a playbook as this run was. Variables are repeated only as files, since one may be a secret."""
    is_installed = (COLLECTION / "MANIFEST.json").is_file()
    words = [
        "ansible-playbook",
        f"modelops.vllm.{playbook}" if is_installed else shown(COLLECTION / f"playbooks/{playbook}.yml"),
    ]
    words += [word for each in inventories for word in ("-i", shown(Path(each)) if os.path.exists(each) else each)]
    for name, option in REPEATED.items():
        given = arguments.get(name) or []
        values = [given] if isinstance(given, str) else given
        words += [option] if given is True else [word for each in values for word in (option, each)]
    files = (
        each
        for each in arguments.get("extra_vars", [])
        if each.startswith("@") and _will_stay(Path(each[1:]).absolute())
    )
    return [*words, *(word for each in files for word in ("-e", each))]


def _will_stay(path: Path) -> bool:
    """A program that starts Ansible often hands it a temporary file."""
    return path.is_file() and (path.is_relative_to(Path.cwd()) or not path.is_relative_to(tempfile.gettempdir()))


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
