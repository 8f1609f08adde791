"""Which hosts of the inventory the playbooks work on."""

from __future__ import annotations

import difflib
from collections.abc import Mapping

from ..module_utils._errors import Refusal

GROUP = "vllm"
WORKERS = "vllm_pivot_workers"
NOT_THE_OPERATORS = ("all", "ungrouped", WORKERS)

Groups = Mapping[str, list[str]]


def pattern(groups: Groups, part: str = "all", limit: str | None = None) -> str:
    if not groups["all"]:
        return "localhost"
    whole = _whole(groups, is_removal=part == "removal" and not limit)
    if part == "workers":
        return WORKERS if WORKERS in groups else f"!{whole}:&{whole}"
    return f"{whole}:!{WORKERS}" if part == "batches" and WORKERS in groups else whole


def _whole(groups: Groups, *, is_removal: bool) -> str:
    """Every host stands in for a missing group only where that cannot be a slip."""
    if GROUP in groups:
        if not groups[GROUP]:
            raise Refusal(f"The inventory's group {GROUP} has no hosts.", "Check the names of its children.")
        return GROUP
    named = {name.lower(): name for name in groups if name not in NOT_THE_OPERATORS}
    for near in map(named.__getitem__, difflib.get_close_matches(GROUP, named, cutoff=0.75)):
        if set(groups[near]) != set(groups["all"]):
            cause = f"The inventory has no group {GROUP}, so this would run on every host, and not only on {near}."
            raise Refusal(cause, f"Rename {near}, or make it a child of a group {GROUP}.")
    if is_removal and named:
        cause = f"The inventory has no group {GROUP}, so this would stop the models on every host."
        raise Refusal(cause, f"Put the hosts in a group {GROUP}, or name them with --limit.")
    return "all"
