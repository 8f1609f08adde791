"""Finds secrets in settings that go into command lines, logs and files that every account can read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .errors import Refusal

TELLING_NAME = r"[\w.]*(?:secret|passw(?:or)?d|(?:api|secret|access|private)_?key|(?:access|api|auth|hf)_?token)"
# A model's own settings have keys such as eos_token, so this is only for the environment.
TELLING_VARIABLE = r"(.*(?<!per)_)?token"
# Each has the secret as its first group. The second is a password with a slash, unlike `host:8080/repo@commit`.
# An alternative without a group uses up a word that has no secret, which would be searched again from each `://`.
LOGINS = (r"://([^/\s]+)@(?!sha256:)", r"://([^/\s:@]+:(?!\d+/)\S*)@(?!sha256:)|://[^/\s:@]+:(?!\d+/)\S*")
IN_ADDRESSES = (*LOGINS, r"://[^\s?]*\?(\S+)|://\S*")
IN_ANY_TEXT = (
    *LOGINS,
    r"://[^\s?]*\?(\S*(?:token|key|sig|signature|secret|password|credential|auth)=\S+)|://\S*",
    r"\b(hf_[a-z0-9]{30,})",
    r"\b(?:bearer|basic)(?: |%20)(?=\S*[\d=])(\S{12,})",
    rf'"{TELLING_NAME}"\s*:\s*"([^"]+)"',  # an option's JSON may be written as text
)
PROXY_LOGIN = r"^(?:\w+://)?(.+)@"  # a proxy's address needs no scheme
SWITCHES = ("", "0", "1", "true", "false", "none")


def in_address(given: Any) -> list[str]:
    """The logins and queries in an address, or in a list of them."""
    return [
        found for each in (given if isinstance(given, list) else [given]) for found in _matches(IN_ADDRESSES, str(each))
    ]


def in_release(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for section in ("serve", "speculative", "argv", "env"):
        yield from find(settings.get(section), section, are_variables=section == "env")


def find(value: Any, name: str = "", *, are_variables: bool = False) -> Iterator[tuple[str, str]]:
    """The name of each setting in `value` that holds a secret, and that secret."""
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from find(each, str(key), are_variables=are_variables)
    elif isinstance(value, (list, tuple)):
        for each in value:
            yield from find(each, name, are_variables=are_variables)
    elif str(value).lower() not in SWITCHES:
        yield from ((name, secret) for secret in _in_setting(name, str(value), are_variables))


def require_none(found: Iterable[tuple[str, str]], remedy: str) -> None:
    for name, _secret in found:
        raise Refusal(f"{name} holds a secret, which would show in process lists, logs or readable files.", remedy)


def require_no_login(what: str, address: str, remedy: str = "Put the login in root's .netrc on the hosts.") -> None:
    if in_address(address):
        raise Refusal(f"{what} holds a login or a query, which would show in process lists and logs.", remedy)


def _in_setting(name: str, text: str, is_variable: bool) -> list[str]:
    name = name.lower().replace("-", "_")
    if re.fullmatch(TELLING_NAME, name) or (is_variable and re.fullmatch(TELLING_VARIABLE, name)):
        return [text]
    return _matches([*IN_ANY_TEXT, PROXY_LOGIN] if name.endswith("proxy") else IN_ANY_TEXT, text)


def _matches(patterns: Iterable[str], text: str) -> list[str]:
    return [found for pattern in patterns for found in re.findall(pattern, text, re.IGNORECASE) if found]
