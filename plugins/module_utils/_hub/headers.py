"""The first bytes of files on the Hub. It needs no library, so it can run before a host has its tools."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from .. import _safetensors, _web
from .._errors import Refusal
from . import repository

# Most headers end within this, so one request is enough.
FIRST_BYTES = 256 << 10
MAX_PAGES = 100


@dataclass(frozen=True)
class Remote:
    repo: str
    commit: str
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)

    def sizes(self, *, recursive: bool = False) -> dict[str, int]:
        """Of the files at the top of the repository, or of all."""
        base = repository.address(self.endpoint)
        url, sizes = f"{base}/api/models/{quote(self.repo)}/tree/{self.commit}", {}
        url += "?recursive=true&expand=false" if recursive else ""
        for _page in range(MAX_PAGES):
            reply = self._get(url, _web.MAX_JSON_BYTES, {})
            try:
                sizes.update(
                    {item["path"]: int(item["size"]) for item in json.loads(reply.body) if item["type"] == "file"}
                )
            except (ValueError, LookupError, TypeError) as error:
                raise Refusal(f"{url} did not answer with a list of files.", "Check the endpoint.") from error
            following = re.search(r'<[^>?]*(\?[^>]*)>;\s*rel="next"', reply.headers.get("Link") or "")
            if not following:
                break
            # Only the cursor is taken, since a mirror's links may lead to the Hub itself.
            url = url.partition("?")[0] + following[1]
        return sizes

    def read(self, name: str, count: int) -> bytes:
        url = f"{repository.address(self.endpoint)}/{quote(self.repo)}/resolve/{self.commit}/{quote(name)}"
        return self._get(url, count, {"Range": f"bytes=0-{count - 1}"}).body

    def header(self, name: str) -> _safetensors.Header:
        start = self.read(name, FIRST_BYTES)
        end = _safetensors.PREFIX_BYTES + _safetensors.header_length(name, start)
        return _safetensors.parse(
            name, (start if end <= len(start) else self.read(name, end))[_safetensors.PREFIX_BYTES : end]
        )

    def _get(self, url: str, limit: int, headers: dict[str, str]) -> _web.Reply:
        try:
            return _web.get(url, repository.usable_token(self.token), limit=limit, headers=headers)
        except _web.HttpRefusal as refusal:
            code = refusal.headers.get("X-Error-Code")
            raise repository.explain(self.repo, self.commit, refusal.status, code) from refusal
