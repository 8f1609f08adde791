"""Weights in a folder of the operator's, held to the digest with which a release names them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..._base import fs
from ..._base.errors import Refusal
from ..._base.progress import some
from ..hub.loading import Loader
from . import content
from .content import UNREAD, Content, Hashes

# A look at a host hashes no file that is larger.
QUICK_BYTES = 16 << 20


@dataclass(frozen=True)
class Folder:
    path: Path
    digest: str
    cache = None

    def faults(self, loader: Loader, *, hashing: bool) -> list[str]:
        overwritten, doubt = self._compare(hashing=hashing)
        return list(filter(None, [overwritten or doubt]))

    def loss(self) -> str:
        return self._compare(hashing=False)[0]

    def claims(self) -> list[Path]:
        return []

    def mounts(self) -> list[Path]:
        linked = [each.resolve() for each in self.path.glob("*") if each.is_symlink() and each.is_dir()]
        return [self.path, *linked, *(each.parent for each in fs.link_targets(self.path))]

    def _compare(self, *, hashing: bool) -> tuple[str, str]:
        """How it is known to differ, and how it may."""
        if not self.path.is_dir():
            return f"{self.path} is missing", ""
        try:
            found = Content(self.path)
            now = found.hashes() if hashing else found.hashes(QUICK_BYTES)
        except (Refusal, OSError) as error:
            return "", f"{self.path} cannot be verified: {error}"
        if hashing:
            found.remember(now)
        if content.digest(now) == self.digest:
            return "", ""
        unread = [name for name, each in now.items() if each.endswith(UNREAD)]
        then = found.version(self.digest)
        changed = _changed(then, now) if then else []
        if changed or not unread:
            return f"{self.path} was overwritten" + (f", in {some(changed)}" if changed else ""), ""
        return "", f"{self.path} may have been edited, since {some(unread)} was written to"


def _changed(then: Hashes, now: Hashes) -> list[str]:
    """A file that was not read counts only if its size differs."""
    return [
        name for name in content.differing(then, now) if now.get(name) != f"{then.get(name, '-').split()[0]} {UNREAD}"
    ]
