"""The rollout's policy: who is staged, who switches and when, and what each host's outcome is.

Every function here is pure. A host never fails before the report: its trouble is an outcome, and that stops the others.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from itertools import chain
from typing import Any

from ...module_utils._spec.deployment import Rollout
from .._desired import rollback
from .._desired.plan import Action
from . import availability
from .attempt import Attempt, Command, Fleet, Outcome


class Turn(Enum):
    """The plays in which a host can switch, in their order."""

    BATCH = "batch"
    TAKE_BACK = "take back"
    WORKERS = "workers"


class Move(Enum):
    STAY = "stay"
    SWITCH = "switch"
    TAKE_BACK = "take back"


def refuse_all(fleet: Fleet) -> dict[str, Attempt]:
    """One refusal in preflight stops all hosts before any changes."""
    return {
        host: each if each.outcome.is_trouble and each.notes else each.ends(Outcome.NOT_STARTED)
        for host, each in fleet.items()
    }


def to_stage(fleet: Fleet) -> set[str]:
    """A host with nothing to do runs no further task, unless another host needs it."""
    staged = {host for host, each in fleet.items() if each.plan.action != Action.NONE}
    engines = {host: each.before.release.engine["id"] for host, each in fleet.items() if each.before}
    while True:
        needed = set(staged)
        for host, each in fleet.items():
            leader = each.spec.engine.leader if each.spec else ""
            # Hosts of a kind get the packages that their leader has or resolves.
            if leader and engines.get(host) != engines.get(leader):
                needed |= {host, leader}
            # The nodes of a group stage together, and must come to the same release.
            if each.place.group and staged.intersection(each.place.group.names):
                needed.add(host)
        if needed == staged:
            return staged
        staged = needed


def rollout_of(fleet: Fleet, fresh: Rollout) -> Rollout:
    """A run goes on with the last rollout if it leaves that one's hosts alone and brings others level with them."""
    records = {host: each.found.record for host, each in fleet.items()}
    ahead = [fleet[host] for host in rollback.last_moved(records)]
    behind = [each for each in fleet.values() if each.plan.action == Action.SWITCH]
    last = next((each.before.rollout for each in ahead if each.before and each.before.rollout), None)
    is_level = all(each.plan.action != Action.SWITCH for each in ahead)
    is_same_model = {each.spec.name for each in (*ahead, *behind) if each.spec} <= {
        each.before.release.name for each in ahead if each.before
    }
    return replace(fresh, id=last.id) if last and behind and is_level and is_same_model and not fresh.is_undo else fresh


def staged_outcome(attempt: Attempt, fleet: Fleet, *, check_mode: bool) -> Attempt:
    """Once the host, and every other node of its group, has said what staging came to."""
    nodes = (
        {name: fleet[name].staged for name in attempt.place.group.names}
        if attempt.place.group
        else {"": attempt.staged}
    )
    if len({each["id"] for each in nodes.values() if each}) > 1:
        listed = ", ".join(f"{name} has {each['label']}" for name, each in nodes.items() if each)
        note = f"The group's nodes staged different releases: {listed}. Give them the same engine, account and folders."
        return attempt.ends(Outcome.FAILED, note)
    updates = [f"{'would update' if check_mode else 'updated'}: {each}" for each in attempt.plan.updates]
    if not all(each.get("up_to_date") for each in nodes.values()):
        return attempt.ends(Outcome.STAGED, *(each for each in updates if "gate's" not in each))
    if updates:
        return attempt.ends(Outcome.WOULD_UPDATE if check_mode else Outcome.UPDATED, *updates)
    return attempt.ends(Outcome.UNCHANGED)


def batches(fleet: Fleet, turn: Turn) -> list[list[str]]:
    """Only hosts that will change, so the first batch is a real canary. The last size repeats."""
    if turn == Turn.TAKE_BACK:
        waiting = [host for host, each in fleet.items() if after_batches(each, fleet) == Move.TAKE_BACK]
    else:
        staged = (each for each in fleet.values() if each.outcome == Outcome.STAGED)
        waiting = [each.host for each in staged if bool(each.place.leader) == (turn == Turn.WORKERS)]
    sizes = fleet[waiting[0]].wants["batches"] if waiting and turn != Turn.WORKERS else ["100%"]
    counts = [availability.count_of(size, len(waiting)) for size in sizes]
    found: list[list[str]] = []
    while waiting:
        count = counts[min(len(found), len(counts) - 1)]
        found.append(waiting[:count])
        waiting = waiting[count:]
    return found


def joint_batches(fleets: Sequence[Fleet], turn: Turn) -> list[list[str]]:
    """For the fleets of several services. Each has its own canary, and keeps enough hosts that serve it."""
    own = [batches(fleet, turn) for fleet in fleets]
    waiting = [[host for batch in each for host in batch] for each in own]
    left = list(dict.fromkeys(host for each in waiting for host in each))
    found: list[list[str]] = []
    while left:
        batch: list[str] = []
        for host in left:
            concerned = [(sizes, hosts) for sizes, hosts in zip(own, waiting) if host in hosts]
            has_room = all(
                sum(it in hosts for it in batch) < _next_size(sizes, hosts, found) for sizes, hosts in concerned
            )
            moving = [fleet for fleet, hosts in zip(fleets, waiting) if host in hosts and turn != Turn.WORKERS]
            if has_room and all(availability.can_spare(fleet, host, batch, set(chain(*found))) for fleet in moving):
                batch.append(host)
        batch = batch or left[:1]  # waiting would not help
        found.append(batch)
        left = [host for host in left if host not in batch]
    return found


def _next_size(own: list[list[str]], hosts: list[str], done: list[list[str]]) -> int:
    steps = sum(any(host in hosts for host in batch) for batch in done)
    return len(own[min(steps, len(own) - 1)])


def blocking_hosts(fleet: Fleet, batch: Collection[str] = ()) -> list[str]:
    """The hosts that stop a rollout. One that is still switching counts unless its batch is running: it was lost."""
    return [
        host
        for host, each in fleet.items()
        if each.outcome.is_trouble and not (each.outcome == Outcome.SWITCHING and host in batch)
    ]


def in_batch(attempt: Attempt, fleet: Fleet, batch: Collection[str]) -> Move:
    """A staged host switches if no other is in trouble, and it is among the first `max_hosts` that need to."""
    if attempt.outcome != Outcome.STAGED or attempt.place.leader or _is_stopped(attempt, fleet, batch):
        return Move.STAY
    # A host keeps its place while and after it switches, so every host gets the same answer whenever it asks.
    settled = (Outcome.UNCHANGED, Outcome.UPDATED, Outcome.WOULD_UPDATE)
    order = [host for host, each in fleet.items() if each.outcome not in settled and not each.place.leader]
    return Move.SWITCH if attempt.host in order[: attempt.wants["max_hosts"] or None] else Move.STAY


def after_batches(attempt: Attempt, fleet: Fleet) -> Move:
    """If asked to, a host that switched before the rollout stopped goes back."""
    if attempt.outcome != Outcome.SWITCHED or not (attempt.wants["take_back"] and blocking_hosts(fleet)):
        return Move.STAY
    # After a repair, or a switch that only gated a changed engine, there is nothing to go back to.
    return (
        Move.TAKE_BACK
        if attempt.before and attempt.release and not attempt.before.release.is_alike(attempt.release)
        else Move.STAY
    )


def has_head_moved(attempt: Attempt, fleet: Fleet) -> bool:
    """Whether a worker has something to catch up with. It follows its head by itself."""
    if attempt.outcome != Outcome.STAGED or not (head := fleet.get(attempt.place.leader)):
        return False
    return bool(head.gates.get("start")) or head.outcome in (Outcome.SWITCHING, Outcome.WOULD_SWITCH)


def worker_outcome(attempt: Attempt, head: Attempt, followed: Mapping[str, Any]) -> Attempt:
    """A worker shares its head's outcome. `followed` is what it said once it was level."""
    if followed.get("failed"):
        return replace(attempt.ends(Outcome.LOST, followed["msg"]), serving="unknown")
    attempt = replace(attempt, serving=followed.get("serving", attempt.serving), serving_id=followed.get("id", ""))
    if not attempt.place.head:
        return attempt
    drift = followed.get("drift", [])
    notes = [f"a worker of {head.host}, where the gates run", *(f"drift: {each}" for each in drift)]
    if head.outcome in (Outcome.SWITCHED, Outcome.RESTARTED) and (attempt.serving != head.serving or drift):
        return attempt.ends(Outcome.FAILED, *notes)
    return attempt.ends(Outcome.LOST if head.outcome == Outcome.SWITCHING else head.outcome, *notes)


def after_head(attempt: Attempt, fleet: Fleet, batch: Collection[str]) -> Move:
    """A worker that leaves its group switches after its head. One whose new group was taken back serves alone again."""
    if attempt.outcome == Outcome.TAKEN_BACK and attempt.serving == "nothing" and attempt.before:
        return Move.TAKE_BACK
    head = fleet.get(attempt.place.former_head)
    has_left = not head or head.outcome in (Outcome.SWITCHED, Outcome.UNCHANGED, Outcome.WOULD_SWITCH)
    is_due = attempt.outcome == Outcome.STAGED and attempt.place.former_head and has_left
    return Move.SWITCH if is_due and not _is_stopped(attempt, fleet, batch) else Move.STAY


def restored_outcome(attempt: Attempt, restored: Mapping[str, Any] | None) -> Outcome:
    """By what the host serves after its restore, which finishes a commit that had written the record."""
    if restored is None:
        return Outcome.FAILED  # before anything was touched
    if restored.get("failed"):
        return Outcome.ROLLBACK_FAILED
    return (
        committed_outcome(attempt)
        if restored["id"] == attempt.started.get("id") != attempt.serving_id
        else Outcome.ROLLED_BACK
    )


def committed_outcome(attempt: Attempt) -> Outcome:
    if attempt.command == Command.RESTART:
        return Outcome.RESTARTED
    return Outcome.TAKEN_BACK if attempt.is_taking_back else Outcome.SWITCHED


def status_outcome(attempt: Attempt, *, is_split: bool = False) -> Outcome:
    """A status fails on a service that does not answer or is open to the network, and if strict on any difference.

    A drained host is out of service on purpose, so only an open port fails it.
    """
    service = attempt.found
    if service.is_exposed:
        return Outcome.EXPOSED
    if service.drained and not attempt.observed.switching:
        return Outcome.DRAINED
    if attempt.observed.switching:
        return Outcome.DIFFERS if attempt.wants["strict"] else Outcome.IN_A_SWITCH
    if attempt.before and not service.dispute and (service.silent or (service.urls and not service.routes)):
        return Outcome.NOT_ANSWERING
    if attempt.wants["strict"] and (attempt.plan.reasons or is_split):
        return Outcome.DIFFERS
    return Outcome.DRIFTED if service.drift or service.overrides else Outcome.RECORDED


def final_outcome(attempt: Attempt, *, check_mode: bool) -> Attempt:
    """A strict pivot in check mode fails on any difference. A host that a sweep never used is as it was."""
    if attempt.command == Command.SWEEP and attempt.next:
        return attempt.ends(Outcome.PLANNED if check_mode else Outcome.UNCHANGED)
    would_change = attempt.outcome in (Outcome.STAGED, Outcome.WOULD_SWITCH, Outcome.WOULD_UPDATE)
    if attempt.wants.get("strict") and not attempt.outcome.is_trouble and (would_change or attempt.plan.reasons):
        return attempt.ends(Outcome.DIFFERS, *attempt.plan.reasons)
    return attempt


def _is_stopped(attempt: Attempt, fleet: Fleet, batch: Collection[str]) -> bool:
    return bool(set(blocking_hosts(fleet, batch)) - set(attempt.given_up))
