"""All of a model but its weights, from a folder or the Hub."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base.errors import Refusal
from ..._weights.hub import repository, selection, snapshot
from ..._weights.hub.client import Hub


@dataclass
class SmallFiles:
    model: str
    revision: str
    endpoint: str | None
    token: str | None

    @property
    def is_local(self) -> bool:
        return Path(self.model).is_dir()

    def identity(self) -> Any:
        """Changes when one of the files does."""
        if self.is_local:
            files = [path for path in Path(self.model).absolute().iterdir() if path.is_file()]
            small = [path for path in files if path.suffix in (".json", ".py", ".jinja", ".txt", ".model")]
            return sorted((str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in small)
        with contextlib.suppress(Refusal):  # `folder` says why
            return [self.model, self._commit]
        return None

    @contextlib.contextmanager
    def folder(self, reader: str | None = None) -> Iterator[Path]:
        """What a token fetches can be read only by this account and by `reader`."""
        if self.is_local:
            yield Path(self.model).absolute()
            return
        commit = self._commit
        with tempfile.TemporaryDirectory(prefix="vllm-model-") as scratch:
            Path(scratch).chmod(0o755)
            wanted = snapshot.Wanted(
                commit, cache_dir=Path(scratch), ignore=selection.WEIGHTS, readers=[reader] if reader else []
            )
            yield Path(snapshot.ensure(Hub(self.model, self.endpoint, self.token), wanted)["path"])

    @cached_property
    def _commit(self) -> str:
        if not repository.REPO_ID.fullmatch(self.model):
            raise Refusal(f"{self.model} is neither a folder on this host nor a Hub id.", "Check the name.")
        return Hub(self.model, self.endpoint, self.token).resolve(self.revision)
