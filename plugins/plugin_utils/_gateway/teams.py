"""The teams of vllm_gateway_api_keys. No message repeats a key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...module_utils._base import fs
from ...module_utils._base.errors import Refusal
from .._variable_rules import SPELLED_NULLS, is_unset

NAME = r"[A-Za-z0-9][\w.-]{0,39}"
KEYS = ("key", "services", "requests_per_minute")
# In the log and the metrics, this stands for vllm_gateway_api_key.
NO_TEAM = "default"


class Team(NamedTuple):
    name: str
    key: str
    services: list[str]  # empty for all
    rate: int  # 0 for any


def read(given: Mapping[Any, Any]) -> list[Team]:
    teams = [_team(number, str(name), entry) for number, (name, entry) in enumerate(given.items(), 1)]
    owners: dict[str, str] = {}
    for each in teams:
        if owners.setdefault(each.key, each.name) != each.name:
            raise Refusal(f"The teams {owners[each.key]} and {each.name} have the same key.", "Give each its own.")
    return sorted(teams)


def keys_file(teams: list[Team]) -> str:
    return "\n".join(f"{fs.digest_of(each.key.encode())} {each.name}" for each in teams)


def _team(number: int, name: str, entry: Any) -> Team:
    if not re.fullmatch(NAME, name, re.ASCII) or name == NO_TEAM:
        remedy = f"Write TEAM: KEY, with a name of up to 40 letters, digits, dots, - and _ that is not {NO_TEAM}."
        raise Refusal(f"Entry {number} of vllm_gateway_api_keys has no name for a team.", remedy)
    given = dict(entry) if isinstance(entry, Mapping) else {"key": entry}
    if set(given) - set(KEYS):
        raise Refusal(f"The team {name} has a setting that is not known.", f"Use {', '.join(KEYS)}.")
    key, services, rate = (None if is_unset(given.get(each)) else given[each] for each in KEYS)
    if not isinstance(key, str) or key.strip().lower() in SPELLED_NULLS or not re.fullmatch("[!-~]+", key.strip()):
        remedy = "Give it one word in quotes. To revoke a key, take its team out of vllm_gateway_api_keys."
        raise Refusal(f"The key of the team {name} is empty, or is not text.", remedy)
    names = re.split(r"\s*,\s*", services.strip()) if isinstance(services, str) else services
    is_listed = isinstance(names, list) and names and all(re.fullmatch(NAME, str(it), re.ASCII) for it in names)
    if "services" in given and not is_listed:
        raise Refusal(f"The services of the team {name} are no list of names.", "List some, or leave the line out.")
    if "requests_per_minute" in given and not re.fullmatch("[1-9][0-9]{0,8}", str(rate)):
        raise Refusal(f"requests_per_minute of the team {name} is no count.", "Give one, or leave the line out.")
    return Team(name, key.strip(), sorted(map(str, names or [])), int(rate or 0))
