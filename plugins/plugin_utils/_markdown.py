"""Text that stays text in Markdown."""

from __future__ import annotations

import re


def plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~@#]|\b_|_\b)", r"\\\1", " ".join(text.split()))
