"""A commit's file list as the Hub gave it. Once stored, it lets a host verify that commit without the Hub."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from .. import _files
from .._checks import Check
from .._errors import Refusal

FORMAT = 1
NOTES = "modelops-vllm"


class Entry(TypedDict):
    size: int
    # SHA-256 of the content for a file in LFS, and git's id of the blob for the rest.
    hash: str
    lfs: bool


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        stored = _files.read_notes(path, FORMAT)
        self.files: dict[str, Entry] = stored.get("files", {})
        # What the last complete fetch with weights consisted of.
        self.selected: list[str] = stored.get("selected", [])
        # The hashes fix the content, so what its index and headers showed once stays true.
        self.shards: dict[str, list[str]] = stored.get("shards", {})
        self.findings: dict[str, list[Check]] = stored.get("findings", {})

    def save(self) -> None:
        learned = {"selected": self.selected, "shards": self.shards, "findings": self.findings}
        _files.write_json(self.path, {"format": FORMAT, "files": self.files, **learned})


def stays_inside(name: str) -> bool:
    parts = name.split("/")
    is_odd = re.search(r"[\\\x00-\x1f\ud800-\udfff]", name) or {"", ".", ".."} & set(parts)
    return not is_odd and parts[:2] != [".cache", NOTES]


def entries(repo: str, items: Iterable[Any]) -> dict[str, Entry]:
    """From the Hub's tree. Both names and hashes become paths, so neither is taken on trust."""
    files = {}
    try:
        for item in items:
            if item["type"] == "file":
                lfs = item.get("lfs")
                files[item["path"]] = Entry(size=int(item["size"]), hash=(lfs or item)["oid"], lfs=bool(lfs))
        for name, entry in files.items():
            if not stays_inside(name):
                cause = f"The listing names a file outside the repository: {name!r}."
                raise Refusal(cause, "Do not use this endpoint.")
            if set(entry["hash"]) == {"*"}:
                cause = f"The Hub hides the hashes of {repo}: it is gated, and this request has no access."
                raise Refusal(cause, "Accept the model's terms on its page, and set vllm_model_token.")
            if entry["size"] < 0 or not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", entry["hash"]):
                raise ValueError(f"{name} has no size or hash")
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Refusal(f"The listing of {repo} cannot be read: {error!r}.", "Check the endpoint.") from error
    return files
