"""Weights in folders of the operator's: each host proves its own copy, and all copies must be the same."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial

from ...module_utils._base.errors import Refusal
from ...module_utils._base.progress import some
from ...module_utils._spec.release import is_folder
from ...module_utils._weights.folder.content import differing
from .._desired.revisions import AS_IT_IS
from .._desired.spec import ServiceSpec, SnapshotSpec
from .attempt import Attempt, Fleet
from .run import Run


def examined(run: Run, attempt: Attempt, spec: ServiceSpec) -> Attempt:
    """Before the plan, which needs to know what they hold."""
    common = {"user": run.variables("vllm_host")["user"], "verify": run.variables("vllm_model")["verify"]}
    found = {}
    for each in (each for each in spec.weights if is_folder(each.repo)):
        asked = {"path": each.repo, "adapter": bool(each.name), "serve": spec.serve, "waive": attempt.wants["waive"]}
        if (answer := run.call("vllm_folder", {**asked, **common}, 0)).get("failed"):
            raise Refusal(answer["msg"])
        found[each.repo] = {"path": answer["path"], "commit": answer["digest"], "hashes": json.dumps(answer["hashes"])}
    return replace(attempt, folders=found)


def filled_in(fleet: Fleet) -> Fleet:
    """Each spec with its folders' digests."""
    for repo in dict.fromkeys(repo for each in fleet.values() for repo in each.folders):
        _require_alike(repo, {host: each.folders[repo] for host, each in fleet.items() if repo in each.folders})
    return {
        host: replace(each, spec=each.wanted.with_weights(partial(_filled_in, each)), folders={})
        for host, each in fleet.items()
    }


def _filled_in(attempt: Attempt, snapshot: SnapshotSpec) -> SnapshotSpec:
    if not is_folder(snapshot.repo):
        return snapshot
    if not (found := attempt.folders.get(snapshot.repo)):
        raise Refusal(f"{attempt.host} is to serve {snapshot.repo} for the first time.", "Give model= too.")
    if snapshot.revision not in (AS_IT_IS, found["commit"]):
        cause = f"{snapshot.repo} on {attempt.host} has the digest {found['commit']}, and not {snapshot.revision}."
        raise Refusal(cause, "Put those weights back, or take the revision out to serve what is there now.")
    return replace(snapshot, revision=found["commit"], commit=found["commit"], path=found["path"])


def _require_alike(repo: str, copies: dict[str, dict[str, str]]) -> None:
    hosts_of: dict[str, list[str]] = {}
    for host, each in copies.items():
        hosts_of.setdefault(each["hashes"], []).append(host)
    usual, *others = sorted(hosts_of, key=lambda hashes: -len(hosts_of[hashes]))
    if sides := [f"on {some(hosts_of[it])} in {some(differing(json.loads(usual), json.loads(it)))}" for it in others]:
        cause = f"{repo} is not the same on all hosts. From that on {some(hosts_of[usual])}, it differs"
        raise Refusal(f"{cause} {', and '.join(sides)}.", "Copy it again, or leave those hosts out with --limit.")
