"""An OpenAI-style server, asked with bounds on time and memory."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import time
from collections.abc import Iterator
from typing import Any, Union
from urllib.parse import urlsplit

from .._base import bounded
from .._base.errors import Refusal, suggestion
from .._spec.workload import Call

with contextlib.suppress(ImportError):  # the module reports it
    import requests
    import urllib3

Body = Union[dict[str, Any], Call, None]

# The size is that of a whole reply or stream, once unpacked. Values and depth count for each chunk.
REPLY = bounded.Limits(mebibytes=8, values=500_000)
MAX_CONTEXT = 1 << 24
MODELS_NAMED = 50
SEE_LOG = "See the server's journal."
TOO_SLOW = f"{SEE_LOG} Raise the timeout if it is only slow."


class NoAnswer(Refusal):
    """Nothing listens there, or it did not answer in time."""


class Rejected(Refusal):
    """The server answered with an HTTP error."""

    def __init__(self, url: str, status: int, body: str) -> None:
        super().__init__(f"{url} answered {status}: {' '.join(body[:300].split())}", SEE_LOG)
        self.status = status


class Endpoint:
    def __init__(self, url: str, model: str = "default", api_key: str | None = None) -> None:
        if not (host := _host_of(url)):
            raise Refusal(f"'{url}' is not a server's address.", "Write it like http://127.0.0.1:8000.")
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise Refusal("api_key holds a character that no header can.", "Look for a line break at its end.")
        self.url = url.rstrip("/").removesuffix("/v1")
        self.model = model
        self.api_key = api_key
        self.is_local = _is_loopback(host)

    def context_length(self, deadline: float) -> int | None:
        """Also proves that the server is there, takes the key and serves the model."""
        listed = self.json("/v1/models", deadline).get("data")
        entries = listed if isinstance(listed, list) else []
        served = {str(entry.get("id")): entry for entry in entries if isinstance(entry, dict)}
        if self.model not in served:
            names = [repr(name[:200])[1:-1] for name in list(served)[:MODELS_NAMED]]
            cause = f"{self.url} does not serve '{self.model}'.{suggestion(self.model, names)}"
            more = " and others" if len(served) > len(names) else ""
            raise Refusal(cause, f"It serves: {', '.join(names) or 'nothing'}{more}.")
        length = served[self.model].get("max_model_len")
        if isinstance(length, bool) or not isinstance(length, int) or length < 1:
            return None
        if length > MAX_CONTEXT:
            raise Refusal(f"{self.url} reports a context of more than {MAX_CONTEXT:,} tokens.", "Set max-model-len.")
        return length

    def json(self, path: str, deadline: float, body: dict[str, Any] | None = None) -> dict[str, Any]:
        return _parsed(self.url + path, self.text(path, deadline, body))

    def call(self, call: Call, deadline: float) -> dict[str, Any]:
        return _parsed(self.url + call.path, self.text(call.path, deadline, call))

    def text(self, path: str, deadline: float, body: Body = None) -> str:
        """`deadline` is on time.monotonic()'s clock."""
        return b"".join(self._pieces(self.url + path, deadline, body)).decode(errors="replace")

    def events(self, path: str, deadline: float, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The chunks of a stream, which has to end with [DONE]."""
        url, count, other = self.url + path, 0, b""
        for line in _lines(self._pieces(url, deadline, body)):
            if not line.startswith(b"data:"):
                other = (other + line)[:200]
            elif line[5:].strip() == b"[DONE]":
                return
            else:
                count += 1
                yield _parsed(url, line[5:].decode(errors="replace"))
        if not count:
            raise Refusal(f"{url} did not answer with a stream: {other.decode(errors='replace')!r}.", SEE_LOG)
        raise Refusal(f"The stream from {url} was cut off after {count} chunks.", SEE_LOG)

    def _pieces(self, url: str, deadline: float, body: Body) -> Iterator[bytes]:
        try:
            with self._response(url, deadline, body) as response:
                if response.status_code == 401:
                    raise Refusal(f"{url} answered 401.", "Give the server's key as api_key.")
                pieces = _bounded(url, response, deadline)
                if response.status_code != 200:
                    raise Rejected(url, response.status_code, b"".join(pieces).decode(errors="replace"))
                yield from pieces
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError, TimeoutError) as error:
            raise NoAnswer(f"{url} did not finish answering in time.", TOO_SLOW) from error
        except urllib3.exceptions.ProtocolError as error:
            raise NoAnswer(f"The reply from {url} was cut off.", SEE_LOG) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise NoAnswer(f"The request to {url} failed: {_innermost(error)}.", SEE_LOG) from error

    @contextlib.contextmanager
    def _response(self, url: str, deadline: float, body: Body) -> Iterator[requests.Response]:
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        timeout = max(deadline - time.monotonic(), 0.001)
        with requests.Session() as session:
            session.trust_env = not self.is_local  # a proxy cannot reach this host's loopback
            # requests would read a redirect's body without a bound, even when told not to follow it.
            session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
            method = "GET" if body is None else "POST"
            sent: dict[str, Any] = {"data": body.body} if isinstance(body, Call) else {"json": body}
            headers.update({"Content-Type": body.content_type} if isinstance(body, Call) else {})
            with session.request(method, url, **sent, headers=headers, timeout=timeout, stream=True) as response:
                yield response


def _bounded(url: str, response: requests.Response, deadline: float) -> Iterator[bytes]:
    received = 0
    while piece := response.raw.read1(65536, decode_content=True):
        received += len(piece)
        if received > REPLY.size:
            raise Refusal(f"{url} sent more than {REPLY.mebibytes} MiB.", SEE_LOG)
        if time.monotonic() > deadline:
            raise TimeoutError
        yield piece


def _lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A last line without its end is dropped if it is half a chunk, so that the stream counts as cut."""
    begun: list[bytes] = []
    for piece in pieces:
        *ends, beginning = piece.split(b"\n")
        for end in ends:
            yield b"".join([*begun, end])
            begun = []
        begun.append(beginning)
    rest = b"".join(begun)
    if not rest.startswith(b"data:") or rest.endswith(b"[DONE]"):
        yield rest


def _parsed(url: str, text: str) -> dict[str, Any]:
    try:
        reply = bounded.parse_json(f"The reply from {url}", text, REPLY, SEE_LOG)
    except bounded.PastLimit:
        raise
    except bounded.Unreadable:
        reply = None
    if not isinstance(reply, dict):
        raise Refusal(f"{url} did not answer with JSON: {text[:200]!r}.", "Check the address.")
    if reply.get("error") or reply.get("object") == "error":
        raise Refusal(f"{url} answered 200 and then sent an error: {json.dumps(reply)[:300]}", SEE_LOG)
    return reply


def _host_of(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _innermost(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
