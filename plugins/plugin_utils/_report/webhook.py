"""Posts a run's outcome to a webhook. Its address is a secret, so nothing here repeats it."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from concurrent import futures
from typing import Any
from urllib.error import HTTPError

from ansible.module_utils.urls import open_url

from ...module_utils._base.bounded import abridged
from ...module_utils._host.clock import Clock

SECONDS = 10
# Discord takes 2,000 characters, and the others more.
LONGEST_DETAIL = 1500


def message(command: str, rows: Mapping[str, Mapping[str, Any]], troubled: list[str], causes: str) -> dict[str, Any]:
    """A chat shows `text`. The other keys are for programs."""
    hosts_of: dict[str, list[str]] = {}
    for host, row in rows.items():
        hosts_of.setdefault(f"{row['outcome']}, serving {row['serving']}", []).append(host)
    summary = "\n".join(f"{', '.join(hosts)}: {what}" for what, hosts in hosts_of.items())
    # A model's own words can be in there. Within a fence and escaped, they cannot mention anyone or become a link.
    detail = html.escape(abridged(f"{summary}\n\n{causes}".strip(), LONGEST_DETAIL), quote=False).replace("`", "'")
    return {
        "text": f"vLLM {command} {'FAILED' if troubled else 'succeeded'}\n```\n{detail}\n```",
        "command": command,
        "ok": not troubled,
        "hosts": {host: {key: row[key] for key in ("outcome", "serving")} for host, row in rows.items()},
    }


def post(url: str, body: Mapping[str, Any]) -> str:
    """Why it was not delivered, or nothing."""

    def send() -> None:
        headers = {"Content-Type": "application/json"}
        open_url(url, json.dumps(body), headers, "POST", timeout=SECONDS, follow_redirects="none").close()

    try:
        # A socket's timeout bounds each read and not their sum.
        Clock().beside(send).result(SECONDS)
    except HTTPError as error:
        return f"it answered {error.code}"
    except futures.TimeoutError:
        return f"it did not answer within {SECONDS} s"
    except Exception as error:
        return f"it could not be reached ({type(getattr(error, 'reason', error)).__name__})"
    return ""
