"""Looks `nightly`, tags and branches up, once for the whole fleet, and sees that what they name can be had."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .._base import bounded
from .._base.errors import Refusal
from .._spec import options
from .._spec.release import ADAPTERS, is_folder, listed
from .._weights.hub import repository
from .._weights.hub.headers import Remote
from .._weights.hub.store import Store
from . import audio, cuda, source
from .registry import Login, Reference, Skopeo


def pin(
    requests: dict[str, dict[str, Any]], *, endpoint: str | None, token: str | None, logins: Sequence[Login] = ()
) -> dict[str, dict[str, Any]]:
    """Each host's request, with commits for its engine and weights, and with options that name their folders."""

    @cache
    def commit_of(repo: str, revision: str) -> str:
        return repository.resolve(repo, revision, endpoint=endpoint, token=token)

    pinned = copy.deepcopy(requests)
    _pin_engines({host: request["engine"] for host, request in pinned.items()}, Skopeo(logins))
    for request in pinned.values():
        adapters = request.get("adapters", [])
        for snapshot in (each for each in (*request["snapshots"], *adapters) if not is_folder(each["repo"])):
            snapshot["commit"] = commit_of(snapshot["repo"], snapshot["revision"])
            snapshot["path"] = str(
                repository.snapshot_folder(Path(request["cache_dir"]), snapshot["repo"], snapshot["commit"])
            )
        if len(request["snapshots"]) > 1:
            request["serve"] = options.merge(
                request["serve"], {"speculative-config.model": request["snapshots"][1]["path"]}
            )
        if adapters:
            modules = [
                *listed(request["serve"], ADAPTERS),
                *({"name": it["name"], "path": it["path"]} for it in adapters),
            ]
            request["serve"] = options.merge(request["serve"], {"enable-lora": True, ADAPTERS: modules})
    return pinned


def require_listed(snapshots: list[dict[str, str]], cache: Path, *, endpoint: str | None, token: str | None) -> None:
    """A mirror can name a commit for a branch, and then have no files for it."""
    for number, snapshot in enumerate(snapshots):
        repo, commit = snapshot["repo"], snapshot["commit"]
        if is_folder(repo) or Store(repository.cache_folder(cache, repo)).manifest(commit).files:
            continue
        how = "`revision` beside it in the profile" if number else "-e revision=COMMIT"
        remedy = f"If this Hub lacks that commit, name one that it has, with {how}."
        try:
            files = Remote(repo, commit, endpoint, token).sizes(recursive=True)
        except Refusal as refusal:
            cause = f"The files of {repo} at {commit} cannot be listed. {refusal.cause}"
            raise Refusal(cause, f"{refusal.remedy} {remedy}") from refusal
        if not files:
            raise Refusal(f"The Hub lists no file of {repo} at {commit}.", remedy)


def reads_sound(snapshot: dict[str, str], *, endpoint: str | None, token: str | None) -> bool:
    """This decides the engine's packages, so it cannot wait for the engine's own answer."""
    with contextlib.suppress(Refusal, OSError, AttributeError, TypeError):  # the model gate will say what is wrong
        path = Path(snapshot.get("path", "/nonexistent"), "config.json")
        remote = Remote(snapshot["repo"], snapshot["commit"], endpoint, token, retries=1)
        text = bounded.read_bytes(path) if path.exists() else remote.read(path.name, bounded.USUAL.size)
        return audio.is_needed(bounded.parse_json(path.name, text))
    return False


def _pin_engines(engines: dict[str, dict[str, Any]], skopeo: Skopeo) -> None:
    """Each without a lock gets a `leader`: the first of several hosts that can have the same packages."""

    @cache
    def variant_of(index: str, commit: str, variants: tuple[str, ...]) -> str:
        return source.require_wheel(index, commit, variants)[0]

    nightly, with_digest = "", cache(skopeo.pin)
    alike: dict[str, list[str]] = {}
    for host, engine in engines.items():
        if image := Reference.parse(engine["source"]):
            engine["source"] = str(with_digest(image))
            continue
        variants = cuda.variants(engine["variant"], engine.get("driver", ""))
        if engine["source"] == "nightly":
            # One commit for all variants and mirrors too: they do not move at the same moment.
            engine["source"] = nightly = nightly or source.nightly_commit(engine["index"], variants)
            variants = [variant_of(engine["index"], nightly, tuple(variants))]
        kind = [engine["source"], variants, engine.get("pins"), engine.get("platform")]
        if not engine.get("lock"):
            alike.setdefault(str(kind), []).append(host)
    for hosts in alike.values():
        for host in hosts:
            engines[host]["leader"] = hosts[0] if len(hosts) > 1 else ""
