"""A release as a profile: to keep in a file, or to change one thing of."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import yaml

from ...module_utils._base.errors import Refusal
from ...module_utils._spec import options
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES
from ...module_utils._spec.lock import Lock
from ...module_utils._spec.release import ADAPTERS, Release, Snapshot, listed
from . import profile, profile_files, profile_yaml
from .gate_settings import gate_settings
from .profile import Profile
from .settings import WHERE_SECRETS_GO

SPECULATIVE = "speculative-config"
# What Ansible leaves of a secret that version 0.4.0 let into the record.
MASKED = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")
HEADER = "# Written by modelops.vllm. Serve it with -e model= and this file's path.\n"


def as_asked(release: Release, pins: Sequence[str]) -> Profile:
    """With the branches that its own profile named, so that the host goes on keeping its commits."""
    return _profile(release, pins, lambda each: each.profile_revision or each.commit)


def pinned(release: Release, pins: Sequence[str], lock: Lock | None) -> Profile:
    """With nothing left open. An image, and an engine that someone else installed, have no lock."""
    found = _profile(release, pins, lambda each: each.commit)
    return replace(found, engine=release.engine["source"], lock=lock)


def text(written: Profile, description: str) -> str:
    data = {"description": description, **written.written}
    return HEADER + yaml.dump(data, Dumper=profile_yaml.Dumper, sort_keys=False, width=1 << 20)


def _profile(release: Release, pins: Sequence[str], revision: Callable[[Snapshot], str]) -> Profile:
    if MASKED.search(json.dumps([release.serve, release.env])):
        cause = f"An option or a variable of {release.name} holds a secret."
        raise Refusal(cause, f"{WHERE_SECRETS_GO} Then pivot to it again.")
    declared = [{"name": each.name, "path": each.path} for each in release.adapters]
    raw = [each for each in listed(release.serve, ADAPTERS) if each not in declared]
    serve = options.merge(release.serve, dict.fromkeys([*SIZES.values(), EXPERT_PARALLEL]))
    serve = options.merge(serve, {ADAPTERS: raw or None} if declared else {}, _draft(serve, release, revision))
    return profile.parse(
        {
            "name": release.name,
            **profile.origin(release.model.repo, revision(release.model)),
            "adapters": {each.name: profile.origin(each.repo, revision(each)) for each in release.adapters},
            "files": list(release.files.digests) if release.files else [],
            "layout": release.layout,
            "serve": profile_files.unplaced(serve, release.files),
            "env": profile_files.unplaced(release.env, release.files),
            "pins": list(pins),
            **{gate: _chosen(gate, getattr(release, gate)) for gate in ("smoke", "bench", "quality")},
        }
    )


def _draft(serve: Mapping[str, Any], release: Release, revision: Callable[[Snapshot], str]) -> dict[str, Any]:
    """A release names its draft by a folder on the host."""
    if len(release.snapshots) < 2:
        return {}
    config, draft = options.as_mapping(SPECULATIVE, serve[SPECULATIVE]), release.snapshots[1]
    return {SPECULATIVE: {**config, "model": draft.repo, "revision": revision(draft)}}


def _chosen(gate: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    usual = gate_settings(gate, {})
    return {name: value for name, value in settings.items() if value != usual.get(name, value)}
