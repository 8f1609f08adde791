"""The calls to huggingface_hub. It is imported late, since a snapshot that is already proved needs none of it."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from ..._base import web
from ..._base.errors import Refusal
from . import manifest, repository
from .headers import Remote
from .manifest import Entry

# The library's 10 MB, held several times over in each of eight transfers, would be most of the memory used.
CHUNK_BYTES = 256 << 10


class _TooLong(Exception):
    pass


class _Capped(io.BufferedWriter):
    """The library compares sizes only at the end of a reply, and one without an end would fill the disk."""

    def __init__(self, path: Path, size: int) -> None:
        super().__init__(io.FileIO(path, "ab"))
        self._size = size

    def write(self, data: Any) -> int:
        written = super().write(data)
        if self.tell() > self._size:
            raise _TooLong
        return written


@dataclass(frozen=True)
class Hub:
    repo: str
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)
    retries: int = web.RETRIES

    def default_cache(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE)

    def resolve(self, revision: str) -> str:
        if repository.is_commit(revision):
            return revision
        _require_online()
        token = self._token()
        return repository.resolve(self.repo, revision, endpoint=self.endpoint, token=token, retries=self.retries)

    def listing(self, commit: str) -> dict[str, Entry]:
        _require_online()
        remote = Remote(self.repo, commit, self.endpoint, self._token(), self.retries)
        return manifest.entries(self.repo, remote.tree(recursive=True))

    def load_library(self) -> None:
        """Before the transfers are forked, so that their import is not repeated, or taken for a stall."""
        importlib.import_module("huggingface_hub.file_download")

    def transfer(self, name: str, entry: Entry, commit: str, target: Path, *, xet: bool) -> None:
        """Adds to `target` what it lacks. Whether the bytes are right is for the caller to find out.

        These are the two transports of hf_hub_download, which itself starts an interrupted file from nothing and
        puts it in place unchecked.
        """
        from huggingface_hub import constants, file_download, utils

        utils.disable_progress_bars()
        utils.logging.set_verbosity_error()  # its warnings quote signed addresses
        constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
        _guard_session()
        base, size = repository.address(self.endpoint), entry["size"]
        url = file_download.hf_hub_url(self.repo, name, revision=commit, endpoint=base)
        with self._explained(commit), _Capped(target, size) as file:
            if (present := file.tell()) >= size:
                return
            is_huge = size > constants.MAX_HTTP_DOWNLOAD_SIZE
            if entry["lfs"] and not present and (xet or is_huge) and utils._runtime.is_xet_available():
                # Given None, the library would look for a token of its own.
                found = file_download.get_hf_file_metadata(url, self._token() or False, web.TIMEOUT, endpoint=base)
                if (data := found.xet_file_data) and self._may_use_xet(data):
                    file_download.xet_get(
                        incomplete_path=target, xet_file_data=data, headers=self._headers(), expected_size=size
                    )
                    return
            headers = {**self._headers(), "Accept-Encoding": "identity"}
            try:
                file_download.http_get(url, file, resume_size=present, headers=headers, expected_size=size)
            except _TooLong:
                return
            except OSError as error:
                is_wrong_size = str(error).startswith("Consistency check failed")
                if not is_wrong_size and getattr(_response(error), "status_code", None) != 416:
                    raise

    def has_token(self) -> bool:
        return bool(self.token or self._token())

    def _may_use_xet(self, data: Any) -> bool:
        """Xet takes the token to an address that the Hub names, and a short-lived one from there to another."""
        from huggingface_hub.utils._xet import refresh_xet_connection_info

        if not self._token():
            return True
        if not web.is_same_server(repository.address(self.endpoint), data.refresh_route):
            return False
        storage = refresh_xet_connection_info(file_data=data, headers=self._headers()).endpoint
        # hf_xet reads no_proxy by rules of its own.
        has_proxy = bool({"http", "all"} & set(getproxies()))
        return all(
            url.startswith("https://") or (web.is_confidential(url) and not has_proxy)
            for url in (data.refresh_route, storage)
        )

    def _token(self) -> str | None:
        """The one that is sent."""
        if not web.is_confidential(repository.address(self.endpoint)):
            return None
        if self.token or not find_spec("huggingface_hub"):
            return repository.usable_token(self.token)
        from huggingface_hub import get_token

        return repository.usable_token(get_token())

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
                raise web.setback_for("The Hub", status, headers) or repository.explain(
                    repository.address(self.endpoint), self.repo, commit, status, headers.get("X-Error-Code")
                ) from None
            if isinstance(error, OSError) and error.errno and not isinstance(error, (ConnectionError, TimeoutError)):
                raise Refusal.from_os_error(error) from None
            said = re.sub(r"\?\S+", "", str(error)).replace(self._token() or "\0", "***")
            cause = f"{repository.address(self.endpoint)} could not be reached: {type(error).__name__}: {said}."
            raise web.Unreachable(cause, "Check the host's network and proxy.") from None


def _require_online() -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise web.Unreachable("HF_HUB_OFFLINE is set.", "Unset it.")


def _guard_session() -> None:
    """The library also takes the token along a redirect to HF_ENDPOINT, which may be plain http."""
    from huggingface_hub import get_session

    if _keep_token_private not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_keep_token_private)


def _keep_token_private(request: Any) -> None:
    if request.headers.get("Authorization", "").startswith("Bearer ") and not web.is_confidential(str(request.url)):
        del request.headers["Authorization"]


def _response(error: BaseException) -> Any:
    return getattr(error, "response", None) or getattr(error.__cause__, "response", None)
