"""Keeps a sweep or a bisection from taking every host that serves out of service, unless they were named."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.inventory.manager import InventoryManager, split_host_pattern

from ...module_utils._base.errors import Refusal
from .._fleet import GROUP, NOT_THE_OPERATORS, Groups
from .attempt import Attempt
from .run import Run


def outage(run: Run, attempt: Attempt) -> Attempt:
    """Once for the run. The result's `ask` lists the other hosts whose answer is needed first."""
    fleet = run.fleet(attempt)
    if refusals := [each.notes[-1] for each in fleet.values() if each.outcome.is_trouble and each.notes]:
        raise Refusal(refusals[0])
    states = {host: each.serving for host, each in fleet.items() if host in run.batch}
    others = run.arguments["results"].get("others", {})
    answers = {host: {"serves": attempt.service in each.get("serves", ())} for host, each in others.items()}
    run.result["ask"] = check(run.inventory, run.named(), states, answers)
    return attempt


def named(inventory: InventoryManager, limit: str, in_play: str | Sequence[str], sources: Sequence[str]) -> set[str]:
    """A wildcard names no host, and neither does a group that stands for the whole fleet.

    A play's group says where it may run, as `vllm` does in the playbook, so only a limit's group names its hosts.
    """
    lists = [each for each in sources if "," in each and not Path(each).exists()]
    limited = _terms(limit)
    parents = inventory.groups[GROUP].get_ancestors() if GROUP in inventory.groups else []
    whole = {GROUP, *NOT_THE_OPERATORS, *(each.name for each in parents)}
    members = inventory.get_groups_dict()
    by_group = {host for name in limited - whole for host in members.get(name, [])}
    return by_group | ((limited | _terms([in_play, *lists])) & set(members["all"]))


def check(
    groups: Groups,
    chosen: Collection[str],
    states: Mapping[str, str],
    answers: Mapping[str, Mapping[str, Any]],
) -> list[str]:
    """The hosts to ask before this can be decided. With none, the sweep may go on.

    `states` holds what each of the sweep's hosts serves, and `answers` what vllm_usage_info found on others.
    """
    serving = [host for host, state in states.items() if state != "nothing"]
    if all(host in chosen for host in serving) or any(each.get("serves") for each in answers.values()):
        return []
    if unasked := [host for host in groups.get(GROUP, groups["all"]) if host not in states and host not in answers]:
        return unasked
    cause = f"This run could take every host that serves out of service: {', '.join(serving)}."
    others = ",".join(host for host in states if host != serving[0])
    fewer = f"To keep {serving[0]} serving, run it with --limit {shlex.quote(others)}. " if others else ""
    raise Refusal(cause, f"{fewer}To accept the outage, run it with --limit {shlex.quote(','.join(states))}.")


def _terms(pattern: Any) -> set[str]:
    found: set[str] = set()
    for term in split_host_pattern(pattern):
        is_file = term.startswith("@")
        found.update(Path(term[1:]).read_text(encoding="utf-8").split() if is_file else [term.removeprefix("&")])
    return found
