"""One small JSON request, for the steps that run before a host has its tools environment."""

from __future__ import annotations

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from ansible.module_utils.urls import open_url

from ._errors import Refusal


class HttpRefusal(Refusal):
    def __init__(self, url: str, error: HTTPError) -> None:
        super().__init__(f"{url} answered {error.code} {error.reason}.", "Try again later, or use a mirror.")
        self.status = error.code
        self.headers = error.headers


def get_json(url: str, token: str | None = None) -> Any:
    if urlsplit(url).scheme not in ("http", "https"):
        raise Refusal(f"'{url}' is not a web address.", "Begin it with https://.")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with open_url(
            url,
            headers=headers,
            unredirected_headers=["Authorization"],
            use_netrc=not token,
            timeout=30,
            http_agent="modelops.vllm",
        ) as response:
            return json.loads(response.read(32 << 20))
    except HTTPError as error:
        raise HttpRefusal(url, error) from error
    except (OSError, HTTPException) as error:
        raise Refusal(f"{url} could not be reached: {error}.", "Check the host's network and proxy.") from error
    except ValueError as error:
        raise Refusal(f"{url} did not answer with JSON.", "Check the address and the host's proxy.") from error
