"""One small JSON request, for the steps that run before a host has its tools environment, and when to try again."""

from __future__ import annotations

import ipaddress
import random
import re
import string
import time
import zlib
from collections.abc import Callable
from http.client import HTTPException
from typing import Any, NamedTuple, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from ansible.module_utils.urls import open_url

from . import bounded
from .errors import Refusal

TIMEOUT = 30
# For a whole reply, since a server that sends a byte now and then never meets the timeout.
DEADLINE = 600
LIMITS = bounded.Limits(mebibytes=32)
MAX_REDIRECTS = 10
REMEDY = "Check the address and the host's proxy."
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
    window = re.search(r"\br=0;\s*t=(\d{1,9})", headers.get("RateLimit") or "")
    if asked := re.fullmatch(r"(\d{1,9})", headers.get("Retry-After") or "") or window:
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


def is_confidential(url: str) -> bool:
    """Whether nobody on a network can read a request: it is encrypted, or it stays on this host."""
    parts = urlsplit(url)
    if parts.scheme == "https":
        return True
    if {"http", "all"} & set(getproxies()) and not proxy_bypass(parts.netloc):
        return False
    try:
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def is_same_server(one: str, other: str) -> bool:
    return urlsplit(one)[:2] == urlsplit(other)[:2]


class Reply(NamedTuple):
    body: bytes
    headers: Any


def get_json(url: str, token: str | None = None, retries: int = RETRIES) -> Any:
    return bounded.parse_json(f"The reply of {url}", get(url, token, retries=retries).body, LIMITS, REMEDY)


def get(
    url: str,
    token: str | None = None,
    *,
    retries: int = RETRIES,
    limit: int = LIMITS.size + 1,
    headers: dict[str, str] | None = None,
) -> Reply:
    """No more than the first `limit` bytes are read. The token is left out where others could read it."""
    if not url.lower().startswith(("http://", "https://")):
        raise Refusal(f"'{url}' is not a web address.", "Begin it with https://.")
    return patiently(lambda: _get(url, token, headers or {}, limit), retries)


def _get(url: str, token: str | None, headers: dict[str, str], limit: int) -> Reply:
    """urllib would read the body of a redirect whole, however long, so redirects are followed here."""
    place = url
    try:
        for _hop in range(MAX_REDIRECTS + 1):
            is_trusted = is_same_server(url, place)
            login = {"Authorization": f"Bearer {token}"} if token and is_trusted and is_confidential(place) else {}
            try:
                with open_url(
                    place,
                    headers={**headers, **login},
                    follow_redirects="none",
                    use_netrc=is_trusted and not login,
                    timeout=TIMEOUT,
                    http_agent="modelops.vllm",
                ) as response:
                    return Reply(_read(response, limit), response.headers)
            except HTTPError as error:
                error.close()
                if not (target := _redirect(place, error)):
                    raise setback_for(url, error.code, error.headers) or HttpRefusal(url, error) from error
                place = target
    except (OSError, HTTPException, ValueError, EOFError, zlib.error) as error:
        raise Unreachable(f"{url} could not be reached: {error}.", "Check the host's network and proxy.") from error
    raise Refusal(f"{url} redirects more than {MAX_REDIRECTS} times.", REMEDY)


def _redirect(url: str, error: HTTPError) -> str:
    if error.code not in (301, 302, 303, 307, 308) or not (location := error.headers.get("Location")):
        return ""
    # Headers are decoded as Latin-1.
    target = urljoin(url, quote(location, safe=string.punctuation, encoding="latin-1"))
    return target if urlsplit(target).scheme in ("http", "https") else ""


def _read(response: Any, limit: int) -> bytes:
    body, deadline = bytearray(), time.monotonic() + DEADLINE
    while len(body) < limit and (piece := response.read1(min(1 << 20, limit - len(body)))):
        body += piece
        if time.monotonic() > deadline:
            raise TimeoutError(f"its reply took more than {DEADLINE} s")
    return bytes(body)
