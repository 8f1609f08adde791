"""The commits of a bisection, from a file such as `git rev-list` or `git log --format='%H %s'` writes."""

from __future__ import annotations

import re
from pathlib import Path

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal

LIMITS = bounded.Limits(mebibytes=16)
WRITE_IT = "Write it with `git log --first-parent --format='%H %s' BAD`, which lists both ends."


def read(path: Path, good: str, bad: str) -> list[list[str]]:
    """Each commit with its subject, from the good one to the bad one. The file may have either order."""
    try:
        text = bounded.read_bytes(path, LIMITS, "List fewer commits.").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"{path} is not UTF-8.", "Save it as UTF-8.") from error
    subjects: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if found := re.fullmatch(r"([0-9a-fA-F]{40})(?:\s+(.*))?", line):
            subjects[found[1].lower()] = found[2] or ""
        elif line and not line.startswith("#"):
            raise Refusal(f"Line {number} of {path} does not begin with all 40 characters of a commit.", WRITE_IT)
    commits = list(subjects)
    first, last = (_place(path, commits, each) for each in (good, bad))
    span = commits[first : last + 1] if first < last else commits[last : first + 1][::-1]
    return [[each, subjects[each]] for each in span]


def _place(path: Path, commits: list[str], end: str) -> int:
    places = [number for number, each in enumerate(commits) if each.startswith(end.lower())]
    if len(places) != 1:
        raise Refusal(f"{path} has {len(places) or 'no'} commits that begin with {end}.", WRITE_IT)
    return places[0]
