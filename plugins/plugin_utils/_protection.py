"""An empty variable must not take away what protects a gateway. That needs a word of its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# What a host reports, its name in a message, the setting that gives it, and the one that allows its loss.
PROTECTIONS = (("has_key", "a key", "api_key", "allow_open"), ("has_tls", "TLS", "tls_certificate", "allow_plain"))


def lost(gateway: Mapping[str, bool], settings: Mapping[str, Any]) -> list[str]:
    """A refusal for each protection that these settings would take from the gateway."""
    return [
        f"The gateway has {what}, and vllm_gateway_{setting} is empty."
        f" Set it, or set vllm_gateway_{word}=true to do without {what}."
        for present, what, setting, word in PROTECTIONS
        if gateway[present] and not (settings[setting] or settings[word])
    ]
