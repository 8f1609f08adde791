"""A commit's file list as the Hub gave it. Once stored, it lets a host verify that commit without the Hub."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypedDict

from ..._base import fs
from ..._base.checks import Check
from ..._base.errors import Refusal

FORMAT = 1
NOTES = "modelops-vllm"
# The Hub asks its users to keep a repository under so many files.
MAX_FILES = 100_000
MAX_NAME = 1024


class Entry(TypedDict):
    size: int
    # SHA-256 of the content for a file in LFS, and git's id of the blob for the rest.
    hash: str
    lfs: bool


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        stored = fs.read_notes(path, FORMAT)
        self.files: dict[str, Entry] = stored.get("files", {})
        # What the last complete fetch with weights consisted of.
        self.selected: list[str] = stored.get("selected", [])
        # The hashes fix the content, so what its index and headers showed once stays true.
        self.shards: dict[str, list[str]] = stored.get("shards", {})
        self.findings: dict[str, list[Check]] = stored.get("findings", {})

    def save(self) -> None:
        learned = {"selected": self.selected, "shards": self.shards, "findings": self.findings}
        fs.write_json(self.path, {"format": FORMAT, "files": self.files, **learned})


def stays_inside(name: str) -> bool:
    parts = name.split("/")
    is_odd = re.search(r"[\\\x00-\x1f\ud800-\udfff]", name) or {"", ".", ".."} & set(parts)
    return not is_odd and parts[:2] != [".cache", NOTES]


def entries(repo: str, items: Iterable[Any]) -> dict[str, Entry]:
    """From the Hub's tree. Both names and hashes become paths, so neither is taken on trust."""
    files = {}
    for name, size, item in listed(repo, items):
        lfs = item.get("lfs")
        digest = described.get("oid") if isinstance(described := lfs or item, dict) else None
        if not stays_inside(name):
            cause = f"The listing names a file outside the repository: {name!r}."
            raise Refusal(cause, "Do not use this endpoint.")
        if isinstance(digest, str) and set(digest) == {"*"}:
            cause = f"The Hub hides the hashes of {repo}: it is gated, and this request has no access."
            raise Refusal(cause, "Accept the model's terms on its page, set vllm_model_token, and use https.")
        if not (isinstance(digest, str) and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", digest)):
            raise _unreadable(repo, f"{name} has no hash")
        files[name] = Entry(size=size, hash=digest, lfs=bool(lfs))
    return files


def listed(repo: str, items: Iterable[Any]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The name, the size and the whole item of each file in the Hub's tree."""
    count = 0
    for item in items:
        if not isinstance(item, dict) or "type" not in item:
            raise _unreadable(repo, "an item has no type")
        if item["type"] != "file":
            continue
        if (count := count + 1) > MAX_FILES:
            raise Refusal(f"{repo} has more than {MAX_FILES:,} files.", "Check that it is a model's repository.")
        name, size = item.get("path"), str(item.get("size"))
        if not isinstance(name, str) or len(name) > MAX_NAME:
            raise _unreadable(repo, f"a file has no name of at most {MAX_NAME:,} characters")
        if not re.fullmatch(r"[0-9]{1,19}", size):
            raise _unreadable(repo, f"{name} has no size")
        yield name, int(size), item


def _unreadable(repo: str, why: str) -> Refusal:
    return Refusal(f"The listing of {repo} cannot be read: {why}.", "Check the endpoint.")
