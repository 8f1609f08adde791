"""An engine on disk: a Python environment with vLLM in it."""

from __future__ import annotations

from pathlib import Path
from typing import TypedDict

from .. import _files
from .._errors import Refusal


class Engine(TypedDict):
    id: str
    path: str
    version: str | None
    source: str


def describe(folder: Path) -> Engine:
    metadata = next(folder.glob("lib/python*/site-packages/vllm-*.dist-info"), None)
    if not metadata or not (folder / "bin/vllm").exists():
        raise Refusal(
            f"{folder} is not an environment with vLLM in it.", "Name one, or give engine= a build to install."
        )
    source = _files.read_text(folder / "source.txt").strip() or str(folder)
    return Engine(id=folder.name, path=str(folder), version=metadata.stem[len("vllm-") :], source=source)
