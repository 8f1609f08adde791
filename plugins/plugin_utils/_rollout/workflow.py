"""What the jobs of one workflow hand on, so that what was approved is what ships, and only that is undone.

AWX tags an artifact's strings `!unsafe`, and Ansible then reads each as if it had no quotes: an empty one as null,
and an id of only digits as a number. So releases go by their labels here, and hashes have a prefix.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict

from ...module_utils._base import fs
from ...module_utils._base.errors import Refusal
from ...module_utils._spec.deployment import Deployment, label
from ...module_utils._spec.record import Record
from .._desired.spec import ServiceSpec

AGAIN = "Launch the workflow again, so that what ships is planned and approved."


class Resolved(TypedDict):
    """A host's entry in the artifact vllm_pivot_resolved."""

    model: str
    engine: str
    commits: dict[str, str]  # by repository: the model's, and any draft's and adapters'
    settings: dict[str, str]  # hashes, since an artifact is for all to see


class Staged(TypedDict):
    """A host's entry in the artifact vllm_pivot_staged. Both are labels of releases."""

    before: str
    after: str


def resolved(spec: ServiceSpec, asked: Mapping[str, str], pinned: ServiceSpec) -> Resolved:
    """From a host's spec, before and after it was resolved. `asked` holds the variables `engine` and `revision`."""
    return Resolved(
        model=spec.name,
        engine=pinned.engine.source,
        commits={snapshot.title: snapshot.commit for snapshot in pinned.weights},
        settings=_settings(spec, asked),
    )


def as_resolved(spec: ServiceSpec, asked: Mapping[str, str], artifact: Any, host: str) -> ServiceSpec:
    """The spec with the plan's engine and commits, so that nothing in it is left to look up."""
    planned = _entry("vllm_pivot_resolved", artifact, host, Resolved, "plan")
    repos = [snapshot.title for snapshot in spec.weights]
    if (planned["model"], set(planned["commits"])) != (spec.name, set(repos)):
        theirs, ours = (
            f"{planned['model']} ({', '.join(planned['commits'])})",
            f"{spec.name} ({', '.join(repos)})",
        )
        raise Refusal(f"The plan was for {theirs}, and this job is for {ours}.", AGAIN)
    if changed := [name for name, now in _settings(spec, asked).items() if planned["settings"].get(name) != now]:
        raise Refusal(
            f"The profile or the variables of {host} changed after the plan, in: {', '.join(changed)}.", AGAIN
        )
    spec = spec.with_weights(lambda each: replace(each, revision=planned["commits"][each.title]))
    lock = spec.engine.lock if spec.engine.source == planned["engine"] else None
    return replace(spec, engine=replace(spec.engine, source=planned["engine"], lock=lock))


def staged(known: Record, release: str, artifact: Any, host: str) -> Staged:
    """What a switch of this host replaces, and with what. Once a job has published that, it must stay true."""
    serving = label(known.current)
    if not artifact:
        return Staged(before=serving, after=release)
    entry = _entry("vllm_pivot_staged", artifact, host, Staged, "stage")
    if serving not in (entry["before"], entry["after"]):
        raise Refusal(f"{host} was changed outside this workflow, and serves {serving}.", AGAIN)
    if release != entry["after"]:
        cause = f"The workflow staged {entry['after']} on {host}, and the same input now gives {release}."
        raise Refusal(f"{cause} A replaced wheel or a pruned engine does that.", AGAIN)
    return Staged(before=entry["before"], after=entry["after"])


def undoing(known: Record, artifact: Any, host: str) -> Deployment | str:
    """The release that a host goes back to, or why it is left alone.

    The host's record decides, and not the switching job's report: a job that is killed leaves none.
    """
    if artifact and isinstance(artifact, Mapping) and host not in artifact:
        return "It was no part of this workflow."
    entry, serving = _entry("vllm_pivot_staged", artifact, host, Staged, "stage"), label(known.current)
    if serving == entry["before"]:
        return "Its release is the one that it had before this workflow."
    if serving != entry["after"]:
        return "Something other than this workflow changed it."
    if entry["before"] == label(None):
        return "It had no release before this workflow. The remove playbook stops this one."
    for each in known.history:
        if label(each) == entry["before"]:
            return each
    raise Refusal(f"The record of {host} no longer has {entry['before']}.", "Pivot to it instead.")


def _settings(spec: ServiceSpec, asked: Mapping[str, str]) -> dict[str, str]:
    """Only what does not depend on the host's record, which the canary's switch changes."""
    parts = {
        **{name: getattr(spec, name) for name in ("layout", "serve", "env", "smoke", "bench", "quality")},
        "engine": [asked["engine"], spec.engine.variant, spec.engine.pins],
        "revision": [asked["revision"], [snapshot.profile_revision for snapshot in spec.weights]],
        "files": spec.files and spec.files.digests,
    }
    return {name: f"sha256:{fs.fingerprint(part)[:12]}" for name, part in parts.items()}


def _entry(name: str, artifact: Any, host: str, shape: type, job: str) -> Mapping[str, Any]:
    if not artifact:
        cause = f"vllm_pivot_workflow is true, and no {job} job has handed on {name}."
        raise Refusal(cause, "Launch the whole workflow, or pass that job's artifacts as extra variables.")
    if isinstance(artifact, Mapping) and host not in artifact:
        raise Refusal(f"{host} was not among the hosts of the {job} job.", AGAIN)
    entry = artifact[host] if isinstance(artifact, Mapping) else None
    if not isinstance(entry, Mapping) or not set(shape.__annotations__) <= set(entry):
        raise Refusal(f"{name} is not as a {job} job publishes it.", "Pass that job's artifact unchanged.")
    return entry
