"""What other hosts need of storage that they may share with this one.

The inventory's hosts are asked. Any other host can only leave a claim, which is an empty file with its name.
"""

from __future__ import annotations

import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._base import fs
from .storage import Folder, Storage, may_be_same


def claimant() -> str:
    machine = fs.fingerprint(fs.read_text(Path("/etc/machine-id")))[:8]
    return f"{socket.gethostname()}-{machine}"


class Peers:
    def __init__(self, answers: Mapping[str, Mapping[str, Any]]) -> None:
        """For each other host, what vllm_usage_info returned, or how that failed."""
        self._storage = Storage()
        self._folders: dict[str, list[Folder]] = {host: each.get("folders", []) for host, each in answers.items()}
        self._doubts = [f"{host} {doubt}" for host, each in answers.items() if (doubt := _doubt(each))]
        self._answered = {each["claimant"] for each in answers.values() if "claimant" in each}

    def objection(self, folder: Path, store: Path, claims: Path) -> str:
        """Why a folder that this host does not need must stay, or nothing.

        `store` is the folder of all such things, and `claims` that of the claims on this one.
        """
        if users := self._users(folder):
            return f"it is needed by {', '.join(users)}"
        if self._doubts and self._may_be_shared(folder, store, claims):
            return f"its storage may be shared, and {', and '.join(self._doubts)}"
        if strangers := sorted(_others(claims, "[!.]*") - self._answered):
            return f"it is claimed by {', '.join(strangers)}, in {claims}"
        return ""

    def _users(self, path: Path) -> list[str]:
        ours = self._storage.describe(path)
        return [host for host, theirs in self._folders.items() if any(may_be_same(ours, each) for each in theirs)]

    def _may_be_shared(self, folder: Path, store: Path, claims: Path) -> bool:
        is_local = self._storage.describe(folder)["is_local"]
        # The mounts do not show every way of lending a disk, so any trace of another host counts too.
        return not is_local or bool(self._users(store) or _others(claims.parent, "*/[!.]*"))


def _doubt(answer: Mapping[str, Any]) -> str:
    if "doubt" in answer:
        return str(answer["doubt"])
    if answer.get("unreachable"):
        return "cannot be reached"
    return f"could not say what it needs ({answer.get('msg', 'no answer')})"


def _others(folder: Path, pattern: str) -> set[str]:
    return {path.name for path in folder.glob(pattern)} - {claimant()}
