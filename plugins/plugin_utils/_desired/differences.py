"""How the release that is staged differs from the one that serves, in a few lines."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.bounded import abridged
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES
from ...module_utils._spec.lock import Lock, package_of
from ...module_utils._spec.release import ADAPTERS, Engine, Release
from .profile_files import unplaced
from .written import SPECULATIVE

# Those that most often decide whether a model loads, how fast it runs and what it answers.
MAIN_PACKAGES = ("torch", "transformers", "triton", "flashinfer-python", "nvidia-nccl", "xgrammar")
PACKAGES_NAMED = 8
UNSET = "unset"


def between(old: Release, new: Release, old_lock: Lock | None, new_lock: Lock | None) -> list[str]:
    """Each line reads `what: old -> new`. A lock is None where it is not known."""
    lines = list(_changed({"model": old.name}, {"model": new.name}))
    if old.engine["path"] != new.engine["path"]:
        lines.append(f"engine: {_engine(old.engine)} -> {_engine(new.engine)}")
        lines += _packages(old_lock, new_lock) if old_lock and new_lock else []
    lines += _changed(_weights(old), _weights(new))
    lines += _changed(_files(old), _files(new))
    lines += _changed({"layout": old.layout}, {"layout": new.layout})
    lines += _changed(_options(old, new), _options(new, old))
    return [*lines, *_changed(unplaced(old.env, old.files), unplaced(new.env, new.files))]


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield f"{name}: {_spelled(old.get(name))} -> {_spelled(new.get(name))}"


def _spelled(value: Any) -> str:
    is_plain = isinstance(value, str) and value.isprintable()
    return UNSET if value is None else abridged(value if is_plain else json.dumps(value, ensure_ascii=False), 200)


def _engine(engine: Engine) -> str:
    """Check mode has no version for one that is not installed."""
    return f"vLLM {engine['version']} ({engine['id']})" if engine["version"] else f"{engine['source']} ({engine['id']})"


def _packages(old: Lock, new: Lock) -> list[str]:
    before, after = (
        {package_of(each): each.partition("==")[2] or each.partition("@ ")[2] for each in lock["packages"]}
        for lock in (old, new)
    )
    moved = [line for line in _changed(before, after) if not line.startswith("vllm:")]
    main = [line for line in moved if line.startswith(MAIN_PACKAGES)]
    named = moved if len(moved) <= PACKAGES_NAMED else main[:PACKAGES_NAMED]
    others = [f"{len(moved) - len(named)} other packages change"] if len(moved) > len(named) else []
    return [*(f"package {line}" for line in named), *others]


def _weights(release: Release) -> dict[str, str]:
    named = [*zip(("commit", "draft"), release.snapshots), *((f"adapter {it.name}", it) for it in release.adapters)]
    return {what: f"{each.repo} at {each.commit[:12]}" for what, each in named}


def _files(release: Release) -> dict[str, str]:
    return {f"file {name}": digest[:12] for name, digest in release.files.digests.items()} if release.files else {}


def _options(release: Release, other: Release) -> dict[str, Any]:
    """Without what the other lines have said."""
    said = [*SIZES.values(), EXPERT_PARALLEL, *(["served-model-name"] if release.name != other.name else [])]
    said += [ADAPTERS] if release.adapters or other.adapters else []
    serve = {name: value for name, value in unplaced(release.serve, release.files).items() if name not in said}
    if len(release.snapshots) > 1:
        serve[SPECULATIVE] = {key: value for key, value in serve[SPECULATIVE].items() if key != "model"}
    return serve
