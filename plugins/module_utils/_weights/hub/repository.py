"""Names on the Hub: repositories, revisions, their place in the cache, and what the Hub's refusals mean."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote

from ..._base.errors import Refusal
from ..._base.secrets import require_no_login
from ..._base.web import RETRIES, HttpRefusal, get_json, is_confidential

REPO_ID = re.compile(r"(?!.*(?:--|\.\.))\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)


def is_commit(revision: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}", revision) is not None


def cache_folder(cache_dir: Path, repo: str) -> Path:
    if not REPO_ID.fullmatch(repo):
        raise Refusal(f"'{repo}' is not a Hub repository's name.", "Write it as organisation/name.")
    return cache_dir / f"models--{repo.replace('/', '--')}"


def snapshot_folder(cache_dir: Path, repo: str, commit: str) -> Path:
    return cache_folder(cache_dir, repo) / "snapshots" / commit


def repo_in(path: str) -> str:
    """The repository that a path in a cache belongs to, or nothing."""
    found = re.search(r"/models--([^/]+)/snapshots/", path)
    return found[1].replace("--", "/") if found else ""


def address(endpoint: str | None) -> str:
    base = (endpoint or os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    require_no_login("The Hub's endpoint", base)
    if not re.match(r"https?://", base):
        raise Refusal(f"The endpoint '{base}' is not a web address.", "Begin it with https://.")
    return base


def usable_token(token: str | None) -> str | None:
    """An HTTP library's complaint about a malformed header would quote the token."""
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise Refusal("The Hub token holds a space or a character that no token has.", "Copy it again.")
    return token or None


def resolve(repo: str, revision: str, *, endpoint: str | None, token: str | None, retries: int = RETRIES) -> str:
    """The commit that a branch or tag points to now. It needs no library, so it can run before any install."""
    if is_commit(revision):
        return revision
    base = address(endpoint)
    url = f"{base}/api/models/{quote(repo)}/revision/{quote(revision, safe='')}"
    try:
        answer = get_json(url, usable_token(token), retries)
    except HttpRefusal as refusal:
        raise explain(base, repo, revision, refusal.status, refusal.headers.get("X-Error-Code")) from refusal
    commit = str(answer.get("sha")) if isinstance(answer, dict) else ""
    if not is_commit(commit):
        raise Refusal(f"{base} named no commit for {repo} at {revision}.", "Check the endpoint.")
    return commit


def explain(base: str, repo: str, revision: str, status: int, error_code: str | None) -> Refusal:
    if is_confidential(base) or status not in (401, 403, 404) or error_code in ("RevisionNotFound", "EntryNotFound"):
        return _meaning(repo, revision, status, error_code)
    cause = f"{base} answered {status} for {repo}. No token is sent there, since plain http would show it to others."
    remedy = "Check the name. If it needs a token, use an https endpoint, or one on loopback that no_proxy lists."
    return Refusal(cause, remedy)


def _meaning(repo: str, revision: str, status: int, error_code: str | None) -> Refusal:
    if error_code == "RevisionNotFound":
        return Refusal(f"{repo} has no revision '{revision}'.", "Give a branch, a tag or a full commit.")
    if error_code == "EntryNotFound":
        return Refusal(f"The Hub answered 404 for a file of {repo} at {revision}.", "If this is a mirror, refill it.")
    if status == 401 and error_code == "GatedRepo":
        cause = f"The Hub answered 401 for {repo}: it is gated, and no valid token was sent."
        return Refusal(cause, "Set vllm_model_token, or HF_TOKEN on the controller.")
    if status == 401:
        cause = f"The Hub answered 401 for {repo}: it does not exist, or it needs a valid token."
        return Refusal(cause, "Check the name, and set vllm_model_token.")
    if status == 403:
        cause = f"The Hub answered 403 for {repo}: it is gated, and the token's account has no access."
        return Refusal(cause, "Accept the model's terms on its page with that account, and let the token read it.")
    if status == 404:
        cause = f"The Hub answered 404: it has no repository {repo} with a revision '{revision}'."
        return Refusal(cause, "Check both names.")
    return Refusal(f"The Hub answered {status} for {repo}.", "Try again later, or use a mirror.")
