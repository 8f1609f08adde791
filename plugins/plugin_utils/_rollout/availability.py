"""How many of a service's hosts a rollout may take out at once."""

from __future__ import annotations

from collections.abc import Collection

from .attempt import Attempt, Fleet, Outcome


def count_of(size: str, total: int) -> int:
    """`size` is a count or a percentage."""
    return max(1, total * int(size[:-1]) // 100) if size.endswith("%") else int(size)


def can_spare(fleet: Fleet, host: str, batch: Collection[str], done: Collection[str]) -> bool:
    """Whether this host may switch together with `batch`, after those in `done` have. Hosts that are out count."""
    members = {name: each for name, each in fleet.items() if not each.place.head and (each.before or name in done)}
    serving = {name for name, each in members.items() if not each.found.drained and (name in done or _serves(each))}
    leaving = {name for name in (*batch, host) if name in serving and fleet[name].staged.get("in_place")}
    if host not in leaving:
        return True
    most = count_of(fleet[host].wants.get("max_unavailable") or "100%", len(members))
    return bool(serving - leaving) and len(members) - len(serving - leaving) <= most


def _serves(attempt: Attempt) -> bool:
    return attempt.outcome == Outcome.SWITCHED or (bool(attempt.found.routes) and not attempt.found.silent)
