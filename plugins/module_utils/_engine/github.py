"""The commits between two of vLLM's, from GitHub's compare API."""

from __future__ import annotations

import itertools
import re
from typing import Any
from urllib.parse import quote

from .._base.errors import Refusal
from .._base.web import get_json

PAGE = 100
MOST = 5000
INSTEAD = "Check good and bad, or list the commits in a file and name it as vllm_pivot_bisect_commits."


def between(api: str, good: str, bad: str) -> list[list[str]]:
    """Each with its subject, oldest first. A release lies on a branch, so the first is where that began."""
    ends = "...".join(quote(f"v{each}" if re.match(r"\d+\.\d+\.", each) else each, safe="") for each in (good, bad))
    found: list[list[str]] = []
    try:
        for page in itertools.count(1):
            reply = get_json(f"{api.rstrip('/')}/compare/{ends}?per_page={PAGE}&page={page}")
            if reply["total_commits"] > MOST:
                raise Refusal(f"They are more than {MOST:,} commits apart.")
            found = [*(found or [_entry(reply["merge_base_commit"])]), *map(_entry, reply["commits"])]
            if len(found) > reply["total_commits"] or not reply["commits"]:
                break
    except Refusal as refusal:
        raise Refusal(f"The commits from {good} to {bad} could not be listed. {refusal.cause}", INSTEAD) from refusal
    except (LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"{api} did not answer as GitHub's compare API does.", INSTEAD) from error
    return found


def _entry(commit: Any) -> list[str]:
    if not re.fullmatch(r"[0-9a-f]{40}", commit["sha"]):
        raise KeyError("sha")
    return [commit["sha"], commit["commit"]["message"].partition("\n")[0][:200]]
