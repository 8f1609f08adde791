"""The points that a host has measured for a sweep, kept there so that any controller can resume it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..._base import fs
from .measure import Point

FORMAT = 1


def append(path: Path, points: Sequence[Point]) -> bool:
    """A point with failed requests is left out, and so measured again."""
    if sound := [point for point in points if not point["failed"]]:
        fs.write_json(path, {"format": FORMAT, "points": [*fs.read_notes(path, FORMAT).get("points", []), *sound]})
    return bool(sound)
