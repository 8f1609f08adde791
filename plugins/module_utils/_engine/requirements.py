"""Pins: packages that a model needs in another version than vLLM asks for, or that vLLM does not ask for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .._base.errors import Refusal
from .._base.secrets import require_no_login
from .._spec.lock import package_of

VERSIONS = r"(?:[<>]=?|[=!~]=) *[\w.*+!]+"
PIN = re.compile(rf"([a-z0-9][\w.-]*)(\[[\w,.-]+\])? *({VERSIONS}( *, *{VERSIONS})*|@ *(git\+)?https://\S+)?", re.I)


def merge(pins: Iterable[Any]) -> list[str]:
    """One pin a package, the last one given."""
    by_name = {}
    for pin in pins:
        require_no_login("A pin", str(pin))
        if not isinstance(pin, str) or not (found := PIN.fullmatch(pin.strip())):
            raise Refusal(f"The pin {pin!r} is not a requirement.", "Write it like transformers==5.20.0.")
        name = package_of(found[1])
        if name == "vllm":
            raise Refusal("A pin cannot name vllm.", "Choose the build with engine=.")
        by_name[name] = found[0]
    return [by_name[name] for name in sorted(by_name)]
