"""The one error that reaches operators. Like all of module_utils, this is private to the collection."""

from __future__ import annotations

import difflib
import errno
from collections.abc import Iterable


class Refusal(Exception):
    """Something the operator has to put right: what happened, then what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy

    @classmethod
    def from_os_error(cls, error: OSError) -> Refusal:
        remedies = {
            errno.ENOSPC: "Free some space on that disk and run this again.",
            errno.EACCES: "Run with become, or correct the permissions.",
            errno.EROFS: "Make that file system writable.",
        }
        return cls(f"{error}.", remedies.get(error.errno or 0, ""))


def suggestion(word: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the nearest known word, or nothing."""
    spellings = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(word[:200].lower(), spellings, n=1)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
