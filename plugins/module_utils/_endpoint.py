"""An OpenAI-style server, asked with bounds on time and memory."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import time
from typing import Any
from urllib.parse import urlsplit

from ._errors import Refusal, suggestion

with contextlib.suppress(ImportError):  # the module reports it
    import requests
    import urllib3

MAX_REPLY_BYTES = 16 << 20
SEE_LOG = "See the server's journal."


class NoAnswer(Refusal):
    """Nothing listens there, or it did not answer in time."""


class Endpoint:
    def __init__(self, url: str, model: str = "default", api_key: str | None = None) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Refusal(f"'{url}' is not a server's address.", "Write it like http://127.0.0.1:8000.")
        self.url = url.rstrip("/").removesuffix("/v1")
        self.model = model
        self.api_key = api_key
        self.is_local = _is_loopback(parts.hostname)

    def context_length(self, deadline: float) -> int | None:
        """Also proves that the server is there, takes the key and serves the model."""
        listed = self.json("/v1/models", deadline).get("data") or []
        served = {str(entry.get("id")): entry for entry in listed if isinstance(entry, dict)}
        if self.model not in served:
            cause = f"{self.url} does not serve '{self.model}'.{suggestion(self.model, served)}"
            raise Refusal(cause, f"It serves: {', '.join(served) or 'nothing'}.")
        length = served[self.model].get("max_model_len")
        return length if isinstance(length, int) else None

    def generate(self, deadline: float) -> None:
        """One real token. /health runs no model, so a hung engine passes it."""
        reply = self.json("/v1/completions", deadline, {"model": self.model, "prompt": "Hello", "max_tokens": 1})
        if not reply.get("choices"):
            raise Refusal(f"{self.url} generated nothing: {json.dumps(reply)[:200]}", SEE_LOG)

    def json(self, path: str, deadline: float, body: dict[str, Any] | None = None) -> dict[str, Any]:
        text = self.text(path, deadline, body)
        try:
            reply = json.loads(text)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise Refusal(f"{self.url}{path} did not answer with JSON: {text[:200]!r}.", "Check the address.")
        return reply

    def text(self, path: str, deadline: float, body: dict[str, Any] | None = None) -> str:
        """`deadline` is on time.monotonic()'s clock."""
        url = self.url + path
        try:
            status, text = self._exchange(url, deadline, body)
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError, TimeoutError) as error:
            raise NoAnswer(
                f"{url} did not finish answering in time.", f"{SEE_LOG} Raise the timeout if it is only slow."
            ) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise NoAnswer(f"The request to {url} failed: {_innermost(error)}.", SEE_LOG) from error
        if status == 401:
            raise Refusal(f"{url} answered 401.", "Give the server's key as api_key.")
        if status != 200:
            raise Refusal(f"{url} answered {status}: {text[:300]}", SEE_LOG)
        return text

    def _exchange(self, url: str, deadline: float, body: dict[str, Any] | None) -> tuple[int, str]:
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        timeout = max(deadline - time.monotonic(), 0.001)
        with requests.Session() as session:
            session.trust_env = not self.is_local  # a proxy cannot reach this host's loopback
            method = "GET" if body is None else "POST"
            with session.request(method, url, json=body, headers=headers, timeout=timeout, stream=True) as response:
                received = bytearray()
                while piece := response.raw.read1(65536, decode_content=True):
                    received += piece
                    if len(received) > MAX_REPLY_BYTES:
                        raise Refusal(f"{url} sent more than {MAX_REPLY_BYTES >> 20} MiB.", SEE_LOG)
                    if time.monotonic() > deadline:
                        raise TimeoutError
                return response.status_code, received.decode(errors="replace")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _innermost(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
