"""Which hosts of the inventory the playbooks work on."""

from __future__ import annotations

import difflib
from collections.abc import Mapping

from ..module_utils._base.errors import Refusal

GROUP, ROUTERS = "vllm", "vllm_router"
NOT_THE_OPERATORS = ("all", "ungrouped")

Groups = Mapping[str, list[str]]


def pattern(groups: Groups, *, is_removal: bool = False) -> str:
    """A removal without a limit is held to more."""
    return _whole(groups, is_removal=is_removal) if groups["all"] else "localhost"


def _whole(groups: Groups, *, is_removal: bool) -> str:
    """Every host stands in for a missing group only where that cannot be a slip."""
    if GROUP in groups:
        if not groups[GROUP]:
            raise Refusal(f"The inventory's group {GROUP} has no hosts.", "Check the names of its children.")
        return GROUP
    if groups.get(ROUTERS):
        raise Refusal(f"The inventory has routers, and no group {GROUP}.", "Put the hosts that serve in one.")
    named = {name.lower(): name for name in groups if name not in NOT_THE_OPERATORS}
    for near in map(named.__getitem__, difflib.get_close_matches(GROUP, named, cutoff=0.75)):
        if set(groups[near]) != set(groups["all"]):
            cause = f"The inventory has no group {GROUP}, so this would run on every host, and not only on {near}."
            raise Refusal(cause, f"Rename {near}, or make it a child of a group {GROUP}.")
    if is_removal and named:
        cause = f"The inventory has no group {GROUP}, so this would stop the models on every host."
        raise Refusal(cause, f"Put the hosts in a group {GROUP}, or name them with --limit.")
    return "all"
