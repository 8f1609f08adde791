"""One run of an engine's program outside its unit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Execution:
    argv: Sequence[str | Path]
    workdir: Path  # the only place that it may write to
    env: Mapping[str, str]
    timeout: float
    user: str | None = None
    reads: Sequence[Path] = ()
    network: bool = False
    confined: bool = False  # it must not run without a sandbox
    remedy: str = ""
