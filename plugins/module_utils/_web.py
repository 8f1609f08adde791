"""One small JSON request, for the steps that run before a host has its tools environment, and when to try again."""

from __future__ import annotations

import json
import random
import re
import time
from collections.abc import Callable
from http.client import HTTPException
from typing import Any, NamedTuple, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit

from ansible.module_utils.urls import open_url

from ._errors import Refusal

TIMEOUT = 30
MAX_JSON_BYTES = 32 << 20
RETRIES = 5
# A server that says "later" is worth more patience than one that is not there.
RETRIES_UNANSWERED = 2
LONGEST_WAIT = 600

T = TypeVar("T")


class HttpRefusal(Refusal):
    def __init__(self, url: str, error: HTTPError) -> None:
        super().__init__(f"{url} answered {error.code} {error.reason}.", "Check the address and the login.")
        self.status = error.code
        self.headers = error.headers


class Setback(Refusal):
    """A failure that may be gone at the next try."""

    asked_wait = 0

    def wait(self, failures: int) -> float:
        """The jitter keeps a fleet from coming back all at once."""
        seconds: int = min(LONGEST_WAIT, max(self.asked_wait, min(60, 2**failures)))
        return seconds * random.uniform(1, 1.2)  # noqa: S311


class Unreachable(Setback):
    pass


def setback_for(server: str, status: int, headers: Any) -> Setback | None:
    if status not in (408, 429) and status < 500:
        return None
    setback = Setback(f"{server} answered {status}.", "Try again later, or use a mirror.")
    # The Hub gives the end of its window as `RateLimit: "api";r=0;t=55`.
    window = re.search(r"\br=0;\s*t=(\d+)", headers.get("RateLimit") or "")
    if asked := re.fullmatch(r"(\d+)", headers.get("Retry-After") or "") or window:
        setback.asked_wait = int(asked[1])
    return setback


def patiently(call: Callable[[], T], retries: int = RETRIES) -> T:
    failures = 0
    while True:
        try:
            return call()
        except Setback as setback:
            if failures >= (min(retries, RETRIES_UNANSWERED) if isinstance(setback, Unreachable) else retries):
                raise
            time.sleep(setback.wait(failures))
            failures += 1


def require_no_login(what: str, text: str) -> None:
    if re.search(r"://([^/]*@|.*\?)", text):
        raise Refusal(
            f"{what} holds a login or a query, which would show in process lists and logs.",
            "Put the login in root's .netrc on the hosts.",
        )


class Reply(NamedTuple):
    body: bytes
    headers: Any


def get_json(url: str, token: str | None = None, retries: int = RETRIES) -> Any:
    try:
        return json.loads(get(url, token, retries=retries).body)
    except ValueError as error:
        raise Refusal(f"{url} did not answer with JSON.", "Check the address and the host's proxy.") from error


def get(
    url: str,
    token: str | None = None,
    *,
    retries: int = RETRIES,
    limit: int = MAX_JSON_BYTES,
    headers: dict[str, str] | None = None,
) -> Reply:
    """No more than the first `limit` bytes are read."""
    if urlsplit(url).scheme not in ("http", "https"):
        raise Refusal(f"'{url}' is not a web address.", "Begin it with https://.")
    sent = {**(headers or {}), **({"Authorization": f"Bearer {token}"} if token else {})}
    return patiently(lambda: _get(url, sent, limit), retries)


def _get(url: str, headers: dict[str, str], limit: int) -> Reply:
    try:
        with open_url(
            url,
            headers=headers,
            unredirected_headers=["Authorization"],
            use_netrc="Authorization" not in headers,
            timeout=TIMEOUT,
            http_agent="modelops.vllm",
        ) as response:
            return Reply(response.read(limit), response.headers)
    except HTTPError as error:
        raise setback_for(url, error.code, error.headers) or HttpRefusal(url, error) from error
    except (OSError, HTTPException, ValueError) as error:
        raise Unreachable(f"{url} could not be reached: {error}.", "Check the host's network and proxy.") from error
