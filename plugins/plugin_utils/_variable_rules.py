"""What the roles' public variables may hold. An empty or null one is unset, and each has the type of its default."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common import validation

from ..module_utils._base import secrets
from ..module_utils._base.errors import Refusal

TYPES: dict[type, tuple[Callable[[Any], Any], str]] = {
    bool: (validation.check_type_bool, "true or false"),
    int: (validation.check_type_int, "a whole number"),
    float: (validation.check_type_float, "a number"),
    list: (validation.check_type_list, "a list"),
    dict: (validation.check_type_dict, "a mapping"),
}
# Their defaults are text, and they take more than that.
UNTYPED = ("vllm_pivot_speculative", "vllm_sweep_space")
# What a null turns into on its way through a template or a command line.
SPELLED_NULLS = ("none", "null", "~")
# Units name these folders unquoted, and their private /tmp would hide any that lay there.
FOLDER = r"(?!/tmp(/|$)|/var/tmp(/|$))(/[\w@+.-]+)+/?"
FOLDER_RULE = "must be an absolute path without spaces, outside /tmp and /var/tmp."


def is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def read(name: str, value: Any, default: Any) -> Any:
    """No message repeats the value, which may be a secret."""
    if is_unset(value):
        value = default
    if type_of := next((kind for kind in TYPES if isinstance(default, kind) and name not in UNTYPED), None):
        convert, wanted = TYPES[type_of]
        try:
            value = convert(value)
        except (TypeError, ValueError):
            raise Refusal(f"{name} is not {wanted}.", "Correct it, or leave it empty for the default.") from None
    elif name not in UNTYPED:
        value = _text(name, value)
    if isinstance(value, list):
        value = [each.strip() if isinstance(each, str) else each for each in value if not is_unset(each)]
    return RULES[name](value, default) if name in RULES else value


def _text(name: str, value: Any) -> str:
    if isinstance(value, (bool, list, Mapping)):
        raise Refusal(f"{name} is not text.", "Put its value in quotes, or leave it empty for the default.")
    return str(value).strip()


def _batches(given: list[Any], default: list[int]) -> list[str]:
    """Ansible takes a batch of 0, or no batches at all, for every host at once."""
    sizes = re.sub(r"[\[\]'\"]", " ", " ".join(map(str, given))).split()
    if wrong := [size for size in sizes if not re.fullmatch(r"[1-9][0-9]*%?", size)]:
        remedy = "Give counts from 1 up or percentages, such as 1,2,25%. 100% is as many as can be spared."
        raise Refusal(f"vllm_pivot_batches holds '{wrong[0]}'.", remedy)
    return sizes or [str(size) for size in default]


def _gpus(given: list[Any], _default: list[int]) -> list[int]:
    if wrong := [each for each in given if not str(each).isdecimal()]:
        raise Refusal(f"vllm_service_gpus holds '{wrong[0]}'.", "Give the cards' indexes, such as 0,1,2,3.")
    return [int(each) for each in given]


def _key(given: str, _default: str) -> str:
    if given.lower() in SPELLED_NULLS:
        raise Refusal("vllm_gateway_api_key is a word for null, which anyone could guess.", "Set a real key.")
    return given


def _environment(given: dict[str, Any], _default: dict[str, Any]) -> dict[str, Any]:
    remedy = "Take it out of vllm_host_environment: docs/security.md shows where a login or a token goes."
    secrets.require_none(secrets.find(given, are_variables=True), remedy)
    return {name: value for name, value in given.items() if value is not None}


def _logins(given: list[Any], _default: list[Any]) -> list[dict[str, str]]:
    keys = ("registry", "username", "password")
    if not all(isinstance(each, Mapping) and set(each) == set(keys) for each in given):
        raise Refusal("vllm_engine_registry_logins is no list of logins.", f"Give each a {', a '.join(keys)}.")
    return [{key: str(each[key]).strip() for key in keys} for each in given if not is_unset(each["password"])]


def _take_over(given: list[Any], _default: list[str]) -> list[str]:
    names = re.sub(r"[\[\]'\",]", " ", " ".join(map(str, given))).split()
    if wrong := [name for name in names if not re.fullmatch(r"[A-Za-z0-9][\w@:.-]*\.(service|scope)", name)]:
        raise Refusal(
            f"vllm_service_take_over holds '{wrong[0]}'.", "It must hold whole names of units, such as vllm.service."
        )
    return names


def _matching(pattern: str, complaint: str) -> Callable[[Any, Any], Any]:
    def rule(given: Any, _default: Any) -> Any:
        if not re.fullmatch(pattern, str(given), re.ASCII):
            raise Refusal(complaint)
        return given

    return rule


def _revert_after(given: int, _default: int) -> int:
    if given < 5:
        raise Refusal("vllm_service_revert_after must be at least 5.")
    return given


RULES: dict[str, Callable[[Any, Any], Any]] = {
    "vllm_engine_registry_logins": _logins,
    "vllm_gateway_api_key": _key,
    "vllm_host_environment": _environment,
    "vllm_pivot_batches": _batches,
    "vllm_service_gpus": _gpus,
    "vllm_service_take_over": _take_over,
    "vllm_service_revert_after": _revert_after,
    "vllm_service_address": _matching(
        r"127(\.\d{1,3}){3}",
        "vllm_service_address must be a 127.x.x.x address, since clients must not get past the gateway.",
    ),
    "vllm_pivot_max_hosts": _matching(
        r"([1-9][0-9]*)?",
        "vllm_pivot_max_hosts is no count. Give a whole number from 1 up, or leave it empty for every host.",
    ),
    "vllm_pivot_max_unavailable": _matching(
        r"([1-9][0-9]{0,5}%?)?",
        "vllm_pivot_max_unavailable is no count. Give one from 1 up, or a percentage such as 25%.",
    ),
    "vllm_pivot_notify_url": _matching(
        r"(https?://[!-~]+)?",
        "vllm_pivot_notify_url is no web address. Begin it with https://, and leave out any spaces.",
    ),
    "vllm_pivot_reason": _matching(r"(?s).{0,500}", "vllm_pivot_reason has more than 500 characters. Shorten it."),
    "vllm_pivot_logs_of": _matching(r"auto|service|failed", "vllm_pivot_logs_of must be auto, service or failed."),
    "vllm_pivot_bisect_gate": _matching(
        r"(model|start|smoke|bench|smoke again|quality)?",
        "vllm_pivot_bisect_gate must be model, start, smoke, bench, 'smoke again' or quality.",
    ),
    "vllm_pivot_bisect_api": _matching(
        r"https?://[^\s@?]+", "vllm_pivot_bisect_api must be a web address, without a login or a query."
    ),
    "vllm_pivot_lines": _matching(r"[1-9][0-9]{0,3}|10000", "vllm_pivot_lines must be from 1 to 10000."),
    "vllm_host_dir": _matching(FOLDER, f"vllm_host_dir {FOLDER_RULE}"),
    "vllm_host_user": _matching(r"(?!root$)[a-z_][a-z0-9_-]*", "vllm_host_user must name an account other than root."),
}
