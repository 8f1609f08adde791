"""The calls to huggingface_hub. It is imported late, since a snapshot that is already proved needs none of it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from .. import _web
from .._errors import Refusal
from . import manifest, repository
from .manifest import Entry

# The library's 10 MB, held several times over in each of eight transfers, would be most of the memory used.
CHUNK_BYTES = 256 << 10
MAX_PAGES = 1000


@dataclass(frozen=True)
class Hub:
    repo: str
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)
    retries: int = _web.RETRIES

    def default_cache(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE)

    def resolve(self, revision: str) -> str:
        if repository.is_commit(revision):
            return revision
        from huggingface_hub.constants import HF_HUB_OFFLINE

        if HF_HUB_OFFLINE:
            raise _web.Unreachable("HF_HUB_OFFLINE is set.", "Unset it.")
        token = self._token()
        return repository.resolve(self.repo, revision, endpoint=self.endpoint, token=token, retries=self.retries)

    def listing(self, commit: str) -> dict[str, Entry]:
        """HfApi.list_repo_tree has no timeout, and would take the token to whatever host a next page names."""
        tree = f"{repository.address(self.endpoint)}/api/models/{quote(self.repo)}/tree/{commit}"
        url, items = f"{tree}?recursive=true&expand=false", []
        seen: set[str] = set()
        while url not in seen and len(seen) < MAX_PAGES:
            seen.add(url)
            page, following = _web.patiently(partial(self._page, url, commit), self.retries)
            items += page
            if not following:
                return manifest.entries(self.repo, items)
            target = urlsplit(urljoin(url, following))
            url = target.geturl() if target[:2] == urlsplit(tree)[:2] else f"{tree}?{target.query}"
        raise Refusal(f"The listing of {self.repo} does not end.", "Check the endpoint.")

    def _page(self, url: str, commit: str) -> tuple[list[Any], str | None]:
        from huggingface_hub import get_session

        with self._explained(commit):
            response = get_session().get(url, headers=self._headers(), timeout=_web.TIMEOUT)
            response.raise_for_status()
        with contextlib.suppress(ValueError):
            if isinstance(page := response.json(), list):
                return page, response.links.get("next", {}).get("url")
        raise Refusal(f"{url} did not answer with a list of files.", "Check the endpoint and the host's proxy.")

    def transfer(self, name: str, entry: Entry, commit: str, target: Path, *, xet: bool) -> None:
        """Adds to `target` what it lacks. Whether the bytes are right is for the caller to find out.

        These are the two transports of hf_hub_download, which itself starts an interrupted file from nothing and
        puts it in place unchecked.
        """
        from huggingface_hub import constants, file_download, utils

        utils.disable_progress_bars()
        utils.logging.set_verbosity_error()  # its warnings quote signed addresses
        constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
        base, size = repository.address(self.endpoint), entry["size"]
        url = file_download.hf_hub_url(self.repo, name, revision=commit, endpoint=base)
        with self._explained(commit), target.open("ab") as file:
            if (present := file.tell()) >= size:
                return
            is_huge = size > constants.MAX_HTTP_DOWNLOAD_SIZE
            if entry["lfs"] and not present and (xet or is_huge) and utils._runtime.is_xet_available():
                found = file_download.get_hf_file_metadata(url, self._token(), _web.TIMEOUT, endpoint=base)
                if data := found.xet_file_data:
                    file_download.xet_get(
                        incomplete_path=target, xet_file_data=data, headers=self._headers(), expected_size=size
                    )
                    return
            headers = {**self._headers(), "Accept-Encoding": "identity"}
            try:
                file_download.http_get(url, file, resume_size=present, headers=headers, expected_size=size)
            except OSError as error:
                is_wrong_size = str(error).startswith("Consistency check failed")
                if not is_wrong_size and getattr(_response(error), "status_code", None) != 416:
                    raise

    def _token(self) -> str | None:
        from huggingface_hub import get_token

        return repository.usable_token(self.token or get_token())

    def _headers(self) -> dict[str, str]:
        from huggingface_hub.utils import build_hf_headers

        return dict(build_hf_headers(token=self._token() or False, library_name="modelops.vllm"))

    @contextlib.contextmanager
    def _explained(self, commit: str) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except Exception as error:  # its errors share no base class: httpx's, hf_xet's, OSError and its own
            if (response := _response(error)) is not None:
                status, headers = response.status_code, response.headers
                raise _web.setback_for("The Hub", status, headers) or repository.explain(
                    self.repo, commit, status, headers.get("X-Error-Code")
                ) from None
            if isinstance(error, OSError) and error.errno and not isinstance(error, (ConnectionError, TimeoutError)):
                raise Refusal.from_os_error(error) from None
            said = re.sub(r"\?\S+", "", str(error)).replace(self._token() or "\0", "***")
            cause = f"{repository.address(self.endpoint)} could not be reached: {type(error).__name__}: {said}."
            raise _web.Unreachable(cause, "Check the host's network and proxy.") from None


def _response(error: BaseException) -> Any:
    return getattr(error, "response", None) or getattr(error.__cause__, "response", None)
