"""The gate table: one row a host, one column a gate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._checks import verdict

GATES = ("fit", "gpus", "engine", "model", "weights", "start", "smoke", "bench", "smoke again", "restored")


def render(hosts: Mapping[str, Mapping[str, Any]]) -> str:
    gates = [gate for gate in GATES if any(state["gates"].get(gate) for state in hosts.values())]
    rows = [["host", *gates, "outcome", "serving"]]
    hosts_of: dict[str, list[str]] = {}
    for host, state in hosts.items():
        ran = {gate: state["gates"][gate] for gate in gates if state["gates"].get(gate)}
        rows.append(
            [host, *(verdict(ran[gate]) if gate in ran else "-" for gate in gates), state["outcome"], state["serving"]]
        )
        # Two gates can come to the same finding.
        findings = {
            f"{each['name']}: {each['status']}. {each['detail']} {each['remedy']}".rstrip(): gate
            for gate, checks in ran.items()
            for each in checks
            if each["status"] != "pass" or gate == "bench" or each["name"] == "layout"
        }
        said = [f"{gate}, {finding}" for finding, gate in findings.items()]
        # A failed task's message repeats its failed checks.
        details = [each["detail"] for checks in ran.values() for each in checks if each["status"] == "fail"]
        said += [note for note in state.get("notes", []) if not any(detail in note for detail in details)]
        for line in dict.fromkeys(said):
            hosts_of.setdefault(line, []).append(host)
    notes = [f"{', '.join(names)}: {line}" for line, names in hosts_of.items()]
    return "\n".join([*aligned(rows), *([""] if notes else []), *notes])


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
