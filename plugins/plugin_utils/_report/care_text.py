"""A host's log and the fleet's history, as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .console import printable
from .gate_table import aligned

Rows = Mapping[str, Mapping[str, Any]]


def logs(rows: Rows) -> str:
    return "\n\n".join(_log(host, row["logs"]) for host, row in rows.items() if "logs" in row)


def history(rows: Rows) -> str:
    """All hosts in one list, oldest first."""
    entries = sorted(
        ((each["time"], host, each) for host, row in rows.items() for each in row.get("history", [])),
        key=lambda entry: entry[:2],
    )
    if not entries:
        return "No host has a history yet." if any("history" in row for row in rows.values()) else ""
    table = [
        [time, host, *(printable(each[key]) for key in ("who", "command", "outcome"))] for time, host, each in entries
    ]
    heading, *lines = aligned([["time", "host", "who", "what", "outcome"], *table])
    return "\n".join([heading, *(f"{line}{_beneath(each)}" for line, (_time, _host, each) in zip(lines, entries))])


def _beneath(entry: Mapping[str, str]) -> str:
    texts = (entry["reason"] and f"why: {entry['reason']}", entry["change"], entry["detail"])
    return "".join(f"\n    {printable(text)}" for text in texts if text)


def _log(host: str, found: Mapping[str, Any]) -> str:
    diagnosis = found["diagnosis"]
    ending = [f"It was rolled back because of this: {found['reason']}"] if found["reason"] else []
    if diagnosis["kind"]:
        ending += [
            f"Diagnosis: {diagnosis['kind']}",
            f"Evidence: {diagnosis['evidence']}",
            f"Remedy: {diagnosis['remedy']}",
        ]
    lines = [f"The journal of {found['of']}, on {host}:", *(found["lines"] or ["It is empty."]), ""]
    return "\n".join(map(printable, [*lines, *(ending or ["Diagnosis: the log shows no failure."])]))
