"""The Hub's list of files, and their first bytes. It needs no library, so it can run before a host has its tools."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from ..._base import bounded, web
from ..._base.errors import Refusal
from .. import safetensors
from . import manifest, repository

# Most headers end within this, so one request is enough.
FIRST_BYTES = 256 << 10
# Only headers up to this size are fetched side by side.
USUAL_HEADER_BYTES = 4 << 20
PARALLEL_REQUESTS = 8
MAX_PAGES = 1000
LISTING_MEBIBYTES = 128
REMEDY = "Check the endpoint and the host's proxy."


@dataclass(frozen=True)
class Remote:
    repo: str
    commit: str
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)
    retries: int = web.RETRIES

    def tree(self, *, recursive: bool) -> Iterator[Any]:
        """HfApi.list_repo_tree has no timeout, and would take the token to whatever host a next page names."""
        tree = f"{repository.address(self.endpoint)}/api/models/{quote(self.repo)}/tree/{self.commit}"
        url, length = tree + ("?recursive=true&expand=false" if recursive else ""), 0
        seen: set[str] = set()
        while url not in seen and len(seen) < MAX_PAGES:
            seen.add(url)
            reply = self._get(url, web.LIMITS.size + 1, {})
            if (length := length + len(reply.body)) > LISTING_MEBIBYTES << 20:
                raise Refusal(f"The listing of {self.repo} is larger than {LISTING_MEBIBYTES} MiB.", REMEDY)
            yield from _page(url, reply.body)
            if not (following := re.search(r'<([^<>]*)>;\s*rel="?next', reply.headers.get("Link") or "")):
                return
            url = _next_page(tree, url, following[1])
        raise Refusal(f"The listing of {self.repo} does not end.", REMEDY)

    def sizes(self, *, recursive: bool = False) -> dict[str, int]:
        """Of the files at the top of the repository, or of all."""
        return {name: size for name, size, _item in manifest.listed(self.repo, self.tree(recursive=recursive))}

    def read(self, name: str, count: int) -> bytes:
        url = f"{repository.address(self.endpoint)}/{quote(self.repo)}/resolve/{self.commit}/{quote(name)}"
        return self._get(url, count, {"Range": f"bytes=0-{count - 1}"}).body

    def headers(self, names: Sequence[str]) -> Iterator[safetensors.Header]:
        return safetensors.together(self._headers(names))

    def _headers(self, names: Sequence[str]) -> Iterator[safetensors.Header]:
        """Only a few wait in memory at a time, however many shards there are."""
        batch = 4 * PARALLEL_REQUESTS
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            for some in (names[first : first + batch] for first in range(0, len(names), batch)):
                for name, start in zip(some, pool.map(self._start, some)):
                    end = _end_of_header(name, start)
                    whole = start if end <= len(start) else self.read(name, end)
                    yield safetensors.parse(name, whole[safetensors.PREFIX_BYTES : end])

    def _start(self, name: str) -> bytes:
        end = _end_of_header(name, start := self.read(name, FIRST_BYTES))
        return self.read(name, end) if len(start) < end <= USUAL_HEADER_BYTES else start

    def _get(self, url: str, limit: int, headers: dict[str, str]) -> web.Reply:
        try:
            token = repository.usable_token(self.token)
            return web.get(url, token, retries=self.retries, limit=limit, headers=headers)
        except web.HttpRefusal as refusal:
            base, code = repository.address(self.endpoint), refusal.headers.get("X-Error-Code")
            raise repository.explain(base, self.repo, self.commit, refusal.status, code) from refusal


def _page(url: str, body: bytes) -> list[Any]:
    try:
        page = bounded.parse_json(f"The reply of {url}", body, web.LIMITS, REMEDY)
    except bounded.PastLimit:
        raise
    except bounded.Unreadable:
        page = None
    if not isinstance(page, list):
        raise Refusal(f"{url} did not answer with a list of files.", REMEDY)
    return page


def _next_page(tree: str, url: str, link: str) -> str:
    try:
        target = urljoin(url, link)
        # A mirror's links may lead to the Hub itself.
        return target if web.is_same_server(tree, target) else f"{tree}?{urlsplit(target).query}"
    except ValueError as error:
        raise Refusal(f"{url} names no address as its next page.", REMEDY) from error


def _end_of_header(name: str, start: bytes) -> int:
    return safetensors.PREFIX_BYTES + safetensors.header_length(name, start)
