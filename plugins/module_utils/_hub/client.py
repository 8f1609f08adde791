"""The calls to huggingface_hub."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import Refusal
from . import repository
from .manifest import Entry

with contextlib.suppress(ImportError):  # the module reports it
    import huggingface_hub


@dataclass(frozen=True)
class Hub:
    repo: str
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)

    def default_cache(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE)

    def resolve(self, revision: str) -> str:
        token = self.token or huggingface_hub.get_token()
        return repository.resolve(self.repo, revision, endpoint=self.endpoint, token=token)

    def listing(self, commit: str) -> dict[str, Entry]:
        api = huggingface_hub.HfApi(endpoint=self.endpoint, token=self.token)
        with self._explained(commit):
            return {
                item.path: Entry(size=item.size, hash=item.lfs.sha256 if item.lfs else item.blob_id)
                for item in api.list_repo_tree(self.repo, revision=commit, recursive=True)
                if isinstance(item, huggingface_hub.RepoFile)
            }

    def download(self, name: str, commit: str, cache_dir: Path, local_dir: Path | None, *, force: bool) -> None:
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        with self._explained(commit):
            huggingface_hub.hf_hub_download(
                self.repo,
                name,
                revision=commit,
                cache_dir=cache_dir,
                local_dir=local_dir,
                endpoint=self.endpoint,
                token=self.token,
                force_download=force,
            )

    @contextlib.contextmanager
    def _explained(self, commit: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # its errors share no base class: httpx's, hf_xet's, OSError and its own
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if response is not None:
                code = response.headers.get("X-Error-Code")
                raise repository.explain(self.repo, commit, response.status_code, code) from error
            remedy = "Check the host's network and disk, and run this again: finished files are kept."
            raise Refusal(f"Fetching {self.repo} failed: {type(error).__name__}: {error}.", remedy) from error
