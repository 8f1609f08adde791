"""The packages that vLLM needs to read sound. They are its extra `audio`, which a plain install leaves out."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from . import requirements

PACKAGES = ("av", "scipy", "soundfile", "soxr")


def is_needed(config: Mapping[str, Any]) -> bool:
    return "num_mel_bins" in config or bool(re.search("ASR|Speech|Voxtral", str(config.get("architectures"))))


def has_packages(pins: Sequence[str]) -> bool:
    return with_packages(pins, PACKAGES) == requirements.merge(pins)


def with_packages(pins: Sequence[str], packages: Sequence[str] = PACKAGES) -> list[str]:
    """A pin of the operator's for one of them stays."""
    return requirements.merge([*packages, *pins])
