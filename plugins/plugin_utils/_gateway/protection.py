"""What must protect a gateway that a network reaches, and what an empty variable must not take away from any."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Mapping
from typing import Any

from ...module_utils._base.errors import Refusal
from . import teams
from .guessing import is_guessable

# What a host reports, its name in a message, the setting that gives it, and the one that allows its loss.
PROTECTIONS = (("has_key", "a key", "api_key", "allow_open"), ("has_tls", "TLS", "tls_certificate", "allow_plain"))


def lacking(settings: Mapping[str, Any]) -> list[str]:
    """A refusal for each thing that these settings lack. None repeats the key."""
    bind, address = settings["bind"], _address(settings["bind"])
    try:
        keys = {f"the key of the team {each.name}": each.key for each in teams.read(settings["api_keys"])}
    except Refusal as refusal:
        return [str(refusal)]
    if settings["api_key"] in keys.values():
        return ["A team's key is also vllm_gateway_api_key, which no limit applies to. Give the team its own."]
    keys.update({"vllm_gateway_api_key": settings["api_key"]} if settings["api_key"] else {})
    if address is None or not 0 < settings["port"] < 65536:
        return ["vllm_gateway_bind must be an IP address, such as 0.0.0.0, and vllm_gateway_port from 1 to 65535."]
    if (getattr(address, "ipv4_mapped", None) or address).is_loopback:
        return []
    found = []
    if not (keys or settings["allow_open"]):
        found.append(
            f"The gateway would give inference to anyone who can reach {bind}."
            " Set vllm_gateway_api_key, or vllm_gateway_allow_open=true if that is what you want."
        )
    for whose in (name for name, key in keys.items() if is_guessable(key)):
        found.append(
            f"Anyone who can reach {bind} could guess {whose}: it is short, or is made of words,"
            " sequences or repeats. Make one with `openssl rand -hex 32`."
        )
    if keys and not (settings["tls_certificate"] or settings["allow_plain"]):
        found.append(
            f"On {bind}, the key and the prompts would cross the network in clear text."
            " Set vllm_gateway_tls_certificate to a path on the hosts, where the playbook `certificate` can make one,"
            " or set vllm_gateway_allow_plain=true if you trust that network."
        )
    return found


def lost(gateway: Mapping[str, bool], settings: Mapping[str, Any], of_this_run: Collection[str]) -> list[str]:
    """A refusal for each protection that these settings would take from the gateway.

    A word in the inventory stays there after the host has got the protection, so only one of this run's counts.
    """
    settings = {**settings, "api_key": settings["api_key"] or settings["api_keys"]}
    return [
        f"The gateway has {what}, and vllm_gateway_{setting} is empty."
        f" Set it, or set vllm_gateway_{word}=true with -e, for one run, to do without {what}."
        for present, what, setting, word in PROTECTIONS
        if gateway[present] and not (settings[setting] or (settings[word] and f"vllm_gateway_{word}" in of_this_run))
    ]


def _address(bind: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        # Python takes any text after a % for the name of an interface.
        return None if "%" in bind else ipaddress.ip_address(bind)
    except ValueError:
        return None
