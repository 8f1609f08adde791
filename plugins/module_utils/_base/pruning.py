"""What a prune found to remove, and what it spared."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .progress import size


@dataclass
class Findings:
    removed: list[dict[str, Any]] = field(default_factory=list)
    spared: list[dict[str, str]] = field(default_factory=list)

    def remove(self, kind: str, path: Path, count: int | None) -> None:
        """`count` is its bytes, if it is a file or a folder."""
        self.removed.append({"kind": kind, "path": str(path), "bytes": count})

    def spare(self, path: Path, reason: str) -> None:
        self.spared.append({"path": str(path), "reason": reason})

    def result(self, *, dry_run: bool) -> dict[str, Any]:
        verb = "would remove" if dry_run else "removed"
        lines = [
            f"{verb} {each['kind']} {each['path']}" + ("" if each["bytes"] is None else f", {size(each['bytes'])}")
            for each in self.removed
        ]
        lines += [f"kept {each['path']}: {each['reason']}" for each in self.spared]
        total = sum(each["bytes"] or 0 for each in self.removed)
        return {
            "changed": bool(self.removed),
            "removed": self.removed,
            "spared": self.spared,
            "bytes": total,
            "lines": lines,
        }


def bytes_under(path: Path) -> int:
    """Links are not followed."""
    if path.is_symlink() or not path.is_dir():
        return path.lstat().st_size
    return sum(os.lstat(f"{folder}/{name}").st_size for folder, _folders, names in os.walk(path) for name in names)
