"""An engine's exact packages: all that another host needs to end up with the same ones."""

from __future__ import annotations

import re
from typing import TypedDict


class Versions(TypedDict):
    """What names an engine."""

    build: str  # the source, or for a wheel on the host its SHA-256
    variant: str
    packages: list[str]


class Lock(Versions, total=False):
    # By package, vLLM among them, the SHA-256 of each file that it may come from. Version 0.4.0 noted none.
    hashes: dict[str, list[str]]


def versions(lock: Lock) -> Versions:
    return Versions(build=lock["build"], variant=lock["variant"], packages=lock["packages"])


def is_same(one: Lock, other: Lock) -> bool:
    """A package that only one of them has hashes for is judged by its version."""
    ours, theirs = one.get("hashes") or {}, other.get("hashes") or {}
    return versions(one) == versions(other) and all(set(ours[name]) & set(theirs[name]) for name in {*ours} & {*theirs})


def package_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()


def with_hashes(requirement: str, lock: Lock) -> str:
    """As a requirements file has it."""
    hashes = (lock.get("hashes") or {}).get(package_of(requirement), [])
    return " ".join([requirement, *(f"--hash=sha256:{each}" for each in hashes)])
