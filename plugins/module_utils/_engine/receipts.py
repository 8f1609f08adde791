"""What the collection notes in the folder of an engine that it has installed."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import TypedDict, cast

from .._base import fs
from .._base.checks import Check
from .._spec.lock import Lock

FORMAT = 1
RECEIPT = "modelops-vllm.json"
INVENTORY = "modelops-vllm-files.json"
PARTIAL = ".partial-"


class Contents(TypedDict):
    """Of an image. Its paths are as its own programs see them."""

    env: dict[str, str]
    vllm: str
    python: str
    packages: list[str]


class _OfImage(TypedDict, total=False):
    image: Contents


class Receipt(_OfImage):
    format: int
    source: str
    pins: list[str]
    python: str
    lock: Lock
    cuda: int | None
    checks: list[Check]


def receipt(folder: Path) -> Receipt | None:
    """None for an environment that someone else made."""
    return cast(Receipt, fs.read_notes(folder / RECEIPT, FORMAT)) or None


def installed(root: Path) -> dict[Path, Receipt]:
    """The collection's engines, newest first."""
    receipts = sorted(root.glob(f"[!.]*/{RECEIPT}"), key=lambda path: -path.stat().st_mtime_ns)
    return {path.parent: found for path in receipts if (found := receipt(path.parent))}


def free_folder(root: Path, name: str) -> Path:
    names = itertools.chain([name], (f"{name}-r{number}" for number in itertools.count(2)))
    return next(folder for folder in map(root.joinpath, names) if not folder.exists())
