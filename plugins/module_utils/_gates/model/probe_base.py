"""What the probe's questions share."""

from __future__ import annotations

import importlib
from dataclasses import dataclass, field
from typing import Any

from ..._spec.options import Options

NEWER = "Use a newer engine, such as engine=nightly."


@dataclass(frozen=True)
class Question:
    model: str
    serve: Options
    env: dict[str, str]
    # Whether the repository's code runs. It could then forge any answer, so only the model itself is asked about.
    runs_code: bool = False
    # What the questions learn besides their verdicts. A missing key is not known.
    found: dict[str, Any] = field(default_factory=dict)


def vllm(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"vllm.{module}"), name)


def reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:400]}"
