"""An engine on disk: a Python environment with vLLM in it, and the receipt of its install."""

from __future__ import annotations

from pathlib import Path
from typing import TypedDict, cast

from .._base import fs
from .._base.checks import Check
from .._base.errors import Refusal
from .._spec.lock import Lock
from .._spec.release import Engine

FORMAT = 1
RECEIPT = "modelops-vllm.json"
PARTIAL = ".partial-"


class Receipt(TypedDict):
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


def metadata(folder: Path) -> Path:
    """vLLM's dist-info folder."""
    found = next(folder.glob("lib/python*/site-packages/vllm-*.dist-info"), None)
    if not found or not (folder / "bin/vllm").exists():
        raise Refusal(
            f"{folder} is not an environment with vLLM in it.", "Name one, or give engine= a build to install."
        )
    return found


def describe(folder: Path) -> Engine:
    version, known = metadata(folder).stem[len("vllm-") :], receipt(folder)
    source, variant = (known["source"], known["lock"]["variant"]) if known else (str(folder), "")
    return Engine(id=folder.name, path=str(folder), version=version, source=source, variant=variant)
