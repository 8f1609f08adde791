"""Decisions that look at the whole fleet."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..module_utils._errors import Refusal
from ..module_utils._release import record
from ..module_utils._release.record import Deployment, Record

SOUND = (
    "in a switch",
    "drifted",
    "planned",
    "staged",
    "unchanged",
    "switched",
    "swept",
    "would switch",
    "taken back",
    "verified",
    "recorded",
    "removed",
    "would remove",
    "pruned",
    "would prune",
)


def troubled(states: Mapping[str, Mapping[str, Any]], batch: Collection[str] = ()) -> list[str]:
    """The hosts that stop a rollout. One that is still `switching` counts, unless its batch is running: it was lost."""
    return [
        host
        for host, state in states.items()
        if state["outcome"] not in SOUND and not (state["outcome"] == "switching" and host in batch)
    ]


def first_to_switch(hosts: Sequence[str], states: Mapping[str, Mapping[str, Any]], most: int) -> list[str]:
    """A host keeps its place while and after it switches, so every host gets the same answer whenever it asks."""
    return [host for host in hosts if states[host]["outcome"] != "unchanged"][:most]


def restored_outcome(restore: Mapping[str, Any], candidate: str, before: str) -> str:
    """By what the host serves after its restore, which finishes a commit that had written the record."""
    if restore.get("skipped"):
        return "failed"
    if restore.get("failed"):
        return "ROLLBACK FAILED"
    return "switched" if candidate and restore["id"] == candidate != before else "rolled back"


def status_row(host: Mapping[str, Any]) -> dict[str, Any]:
    """A host's row of the report, from what vllm_host_info found."""
    known: Record = host["record"]
    current, rollback = known["current"], known["last_rollback"]
    notes = [f"drift: {each}" for each in host["drift"]]
    if current:
        release = current["release"]
        model = release["snapshots"][0]
        notes.append(
            f"since {current['since']}: {model['repo']} at {model['commit'][:12]},"
            f" on vLLM {release['engine']['version']} from {release['engine']['source']}"
        )
    if known["history"]:
        notes.append(f"earlier releases: {', '.join(map(record.label, known['history']))}")
    if rollback and (not current or rollback["time"] >= str(current["since"])):
        failure = f" THAT FAILED: {rollback['failure']}" if rollback.get("failure") else ""
        notes.append(
            f"rolled back from {rollback['candidate'] or 'a switch'} at {rollback['time']}:"
            f" {rollback['reason']}{failure}"
        )
    if host["locked_by"]:
        notes.append(f"locked by {host['locked_by']}")
    return {
        "outcome": "in a switch" if host["switching"] else "drifted" if host["drift"] else "recorded",
        "serving": host["serving"],
        "gates": current["gates"] if current else {},
        "notes": notes,
    }


def rollback_targets(records: Mapping[str, Record], name: str = "") -> dict[str, Deployment]:
    """For each host, the release with this id or model name, or else its previous one."""
    if name:
        return {host: _named(host, known, name) for host, known in records.items()}
    # After a rollout that stopped halfway, the hosts that it never reached are already where the others are going.
    previous = {known["history"][0]["id"] for known in records.values() if known["history"]}
    left_behind = {
        host: known["current"]
        for host, known in records.items()
        if known["current"] and known["current"]["id"] in previous
    }
    if len({each["id"] for each in left_behind.values()}) > 1:
        raise Refusal("The hosts' previous releases contradict each other.", "Name one with vllm_pivot_rollback_to.")
    return {host: left_behind.get(host) or _named(host, known, "") for host, known in records.items()}


def _named(host: str, known: Record, name: str) -> Deployment:
    for each in record.served(known) if name else known["history"]:
        if name in ("", each["id"], each["release"]["name"]):
            return each
    has = ", ".join(map(record.label, known["history"])) or "none"
    raise Refusal(
        f"{host} has no {f'release {name!r}' if name else 'earlier release'} to go back to.",
        f"Its earlier ones: {has}.",
    )
