"""Names on the Hub: repositories, revisions, their place in the cache, and what the Hub's refusals mean."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote

from .._errors import Refusal
from .._web import HttpRefusal, get_json

REPO_ID = re.compile(r"(?!.*(?:--|\.\.))\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)


def is_commit(revision: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}", revision) is not None


def cache_folder(cache_dir: Path, repo: str) -> Path:
    if not REPO_ID.fullmatch(repo):
        raise Refusal(f"'{repo}' is not a Hub repository's name.", "Write it as organisation/name.")
    return cache_dir / f"models--{repo.replace('/', '--')}"


def snapshot_folder(cache_dir: Path, repo: str, commit: str) -> Path:
    return cache_folder(cache_dir, repo) / "snapshots" / commit


def resolve(repo: str, revision: str, *, endpoint: str | None, token: str | None) -> str:
    """The commit that a branch or tag points to now. It needs no library, so it can run before any install."""
    if is_commit(revision):
        return revision
    base = (endpoint or os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    try:
        answer = get_json(f"{base}/api/models/{quote(repo)}/revision/{quote(revision, safe='')}", token)
    except HttpRefusal as refusal:
        raise explain(repo, revision, refusal.status, refusal.headers.get("X-Error-Code")) from refusal
    commit = str(answer.get("sha")) if isinstance(answer, dict) else ""
    if not is_commit(commit):
        raise Refusal(f"{base} named no commit for {repo} at {revision}.", "Check the endpoint.")
    return commit


def explain(repo: str, revision: str, status: int, error_code: str | None) -> Refusal:
    if error_code == "RevisionNotFound":
        return Refusal(f"{repo} has no revision '{revision}'.", "Give a branch, a tag or a full commit.")
    if status == 401:
        cause = f"The Hub answered 401 for {repo}: it does not exist, or it needs a valid token."
        return Refusal(cause, "Check the name, and set vllm_model_token.")
    if status == 403:
        cause = f"The Hub answered 403 for {repo}: this account has no access."
        return Refusal(cause, "Accept the model's terms on its page with the token's account.")
    if status == 404:
        return Refusal(f"The Hub has no repository {repo} with a revision '{revision}'.", "Check both names.")
    return Refusal(f"The Hub answered {status} for {repo}.", "Try again later, or use a mirror.")
