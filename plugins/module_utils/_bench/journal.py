"""The points that a host has measured for a sweep, kept there so that any controller can resume it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .. import _files
from .measure import Point

FORMAT = 1


def append(path: Path, points: Sequence[Point]) -> bool:
    """A point with failed requests is left out, and so measured again."""
    if sound := [point for point in points if not point["failed"]]:
        _files.write_json(
            path, {"format": FORMAT, "points": [*_files.read_notes(path, FORMAT).get("points", []), *sound]}
        )
    return bool(sound)
