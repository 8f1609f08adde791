"""The questions whose answers changed between two releases, as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.bounded import abridged
from .console import printable

SHOWN, WIDTH = 5, 100


def changes(rows: Mapping[str, Mapping[str, Any]]) -> str:
    evaluated = {host: row["quality"] for host, row in rows.items() if "quality" in row}
    return "\n".join(
        printable(line)
        for host, each in evaluated.items()
        for task, found in each["tasks"].items()
        for line in _lines(host, each["path"], task, found)
    )


def _lines(host: str, path: str, task: str, found: Mapping[str, Any]) -> Iterator[str]:
    if changed := found.get("changed", [])[:SHOWN]:
        count = found["lost"] + found["gained"]
        yield f"{host}: {len(changed)} of the {count} answers that changed in {task}. Every answer is in {path}."
    for each in changed:
        yield f"  {'gained' if each['is_right'] else 'lost'}: {abridged(each['question'], WIDTH)}"
        yield f"    expected {_end(each['expected'])}, was {_end(each['reply_before'])}, now {_end(each['reply'])}"


def _end(text: str) -> str:
    """A reply's verdict comes last."""
    return repr(text if len(text) <= WIDTH // 2 else f"...{text[-WIDTH // 2 :]}")
