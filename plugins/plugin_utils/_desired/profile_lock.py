"""A profile's `lock` section: every package of its engine, as the lines of a requirements file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal
from ...module_utils._base.secrets import require_no_login
from ...module_utils._engine import cuda, source
from ...module_utils._spec.lock import Lock, package_of, with_hashes

KEYS = ("variant", "packages")
# A bare `vllm` stands for the build that `engine` names.
LINE = re.compile(r"(vllm|[A-Za-z0-9][\w.-]*(?:==[\w.+!]+| @ (?:git\+)?https://\S+))((?: --hash=sha256:[0-9a-f]{64})*)")
AGAIN = "Write the profile again with the export playbook, or take its lock out."


def written(lock: Lock) -> dict[str, Any]:
    is_listed = "vllm" in map(package_of, lock["packages"])
    lines = [with_hashes(each, lock) for each in (*([] if is_listed else ["vllm"]), *lock["packages"])]
    return {"variant": lock["variant"], "packages": lines}


def parse(data: Mapping[str, Any], engine: str) -> Lock | None:
    if not data:
        return None
    kind = source.kind_of(engine) if engine else ""
    if kind in ("", "nightly", "folder", "image"):
        raise Refusal("A lock is for one build, which the profile's `engine` must name.", AGAIN)
    if unknown := [key for key in data if key not in KEYS]:
        raise Refusal(f"'{unknown[0]}' is not a known key.", f"Use {', '.join(KEYS)}.")
    lines, variant = data.get("packages"), str(data.get("variant") or "")
    cuda.variants(variant, "")
    entries = dict(map(_entry, lines if isinstance(lines, list) else []))
    hashes = {package_of(requirement): each for requirement, each in entries.items() if each}
    if "vllm" not in hashes:
        raise Refusal("packages has no line with vLLM's own hash.", AGAIN)
    build = hashes["vllm"][0] if kind == "wheel" else engine.lstrip("v") if kind == "version" else engine
    return Lock(build=build, variant=variant, packages=[each for each in entries if each != "vllm"], hashes=hashes)


def _entry(line: Any) -> tuple[str, list[str]]:
    require_no_login("A package", str(line))
    if not (found := LINE.fullmatch(" ".join(str(line).split()))):
        raise Refusal(f"{abridged(repr(line))} is not a package with its version and its hashes.", AGAIN)
    return found[1], re.findall(r"[0-9a-f]{64}", found[2])
