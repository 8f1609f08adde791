"""The gate table: one row a host, one column a gate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._base.checks import verdict
from ...module_utils._gates.bench.shapes import Shape

GATES = ("fit", "gpus", "engine", "model", "weights", "start", "smoke", "bench", "smoke again", "restored")
NOT_YET_SWITCHED = ("staged", "would switch", "differs")
SPEEDS = {"tok_s_user": "tok/s/user", "tok_s_gpu": "tok/s/GPU", "median_ttft_ms": "TTFT ms"}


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
            if each["status"] != "pass" or each["name"] in ("layout", "requests", "acceptance")
        }
        said = [f"{gate}, {finding}" for finding, gate in findings.items()]
        # A failed task's message repeats its failed checks.
        details = [each["detail"] for checks in ran.values() for each in checks if each["status"] == "fail"]
        said += [note for note in state.get("notes", []) if not any(detail in note for detail in details)]
        # A switch has shown them before it began.
        if state["outcome"] in NOT_YET_SWITCHED:
            said += [f"will change {line}" for line in state.get("differences", [])]
        for line in dict.fromkeys(said):
            hosts_of.setdefault(line, []).append(host)
    notes = [f"{', '.join(names)}: {line}" for line, names in hosts_of.items()]
    changes = [[host, *row] for host, state in hosts.items() for row in _old_and_new(state)]
    speeds = ["", *aligned([["host", "", "old", "new", "change"], *changes])] if changes else []
    return "\n".join([*aligned(rows), *([""] if notes else []), *notes, *speeds])


def _old_and_new(state: Mapping[str, Any]) -> list[list[str]]:
    before = state.get("before")
    if not before or not before["start_seconds"] or not state["start_seconds"]:
        return []
    figures = [("seconds to start", before["start_seconds"], state["start_seconds"])]
    old_points = {Shape.of(point): point for point in before["points"]}
    for point in state["points"]:
        old = old_points.get(Shape.of(point), {})
        figures += [(f"{title}, {Shape.of(point)}", old.get(name), point[name]) for name, title in SPEEDS.items()]
    return [
        [what, *(f"{each:.1f}" if each else "-" for each in (old, new)), f"{new / old - 1:+.0%}" if old and new else ""]
        for what, old, new in figures
    ]


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
