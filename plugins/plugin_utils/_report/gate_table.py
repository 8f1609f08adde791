"""The gate table: one row a host, one column a gate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._base.checks import Check, verdict
from ...module_utils._base.progress import some
from ...module_utils._gates.bench.shapes import Shape

GATES = ("fit", "gpus", "engine", "model", "weights", "start", "smoke", "bench", "smoke again", "quality", "restored")
NOT_YET_SWITCHED = ("staged", "would switch", "differs")
HOSTS_COMPARED = 3
SPEEDS = {"tok_s_user": "tok/s/user", "tok_s_gpu": "tok/s/GPU", "median_ttft_ms": "TTFT ms"}


def render(hosts: Mapping[str, Mapping[str, Any]], *, is_narrow: bool = False) -> str:
    """A narrow one has no columns, so that its lines can wrap. A gate that did not pass is in the notes anyway."""
    gates = [gate for gate in GATES if any(state["gates"].get(gate) for state in hosts.values())]
    rows = [["host", *gates, "outcome", "serving"]]
    hosts_of: dict[str, list[str]] = {}
    for number, (host, state) in enumerate(hosts.items()):
        ran = {gate: state["gates"][gate] for gate in gates if state["gates"].get(gate)}
        rows.append(
            [host, *(verdict(ran[gate]) if gate in ran else "-" for gate in gates), state["outcome"], state["serving"]]
        )
        shown = ("layout", "requests", "acceptance") if number < HOSTS_COMPARED else ("layout",)
        # Two gates can come to the same finding.
        findings = {
            finding: gate
            for gate, checks in ran.items()
            for finding in _findings(
                [
                    each
                    for each in checks
                    if each["status"] != "pass" or each["name"] in shown or (gate == "quality" and "quality" in state)
                ]
            )
        }
        said = [f"{gate}, {finding}" for finding, gate in findings.items()]
        # A failed task's message repeats its failed checks.
        details = [each["detail"] for checks in ran.values() for each in checks if each["status"] == "fail"]
        # The releases' own table says since when.
        own = [note for note in state.get("notes", []) if not (state.get("release") and note.startswith("since "))]
        said += [note for note in own if not any(detail in note for detail in details)]
        # A switch has shown them before it began.
        if state["outcome"] in NOT_YET_SWITCHED:
            said += [f"will change {line}" for line in state.get("differences", [])]
        for line in dict.fromkeys(said):
            hosts_of.setdefault(line, []).append(host)
    notes = [f"{', '.join(names)}: {line}" for line, names in hosts_of.items()]
    # In a fleet, the first hosts stand for the rest. The JSON report has them all.
    measured = [(host, found) for host, state in hosts.items() if (found := _old_and_new(state))][:HOSTS_COMPARED]
    changes = [[host, *row] for host, found in measured for row in found]
    speeds = [["host", "", "old", "new", "change"], *changes] if changes else []
    if is_narrow:
        outcomes = [f"{host}: {state['outcome']}, serving {state['serving']}" for host, state in hosts.items()]
        parts = [outcomes, _as_sentences(_releases(hosts)), notes, _as_sentences(speeds)]
    else:
        parts = [aligned(rows), aligned(_releases(hosts)), notes, aligned(speeds)]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _findings(checks: Sequence[Check]) -> Iterator[str]:
    """Three or more warnings with one remedy share a line."""
    alike: dict[tuple[Any, ...], list[Check]] = {}
    for number, each in enumerate(checks):
        alike.setdefault((each["remedy"],) if each["status"] == "warn" and each["remedy"] else (number,), []).append(
            each
        )
    for group in alike.values():
        for line in [group] if len(group) >= 3 else [[each] for each in group]:
            names, details = (dict.fromkeys(each[key] for each in line) for key in ("name", "detail"))
            yield f"{', '.join(names)}: {line[0]['status']}. {' '.join(details)} {line[0]['remedy']}".rstrip()


def _releases(hosts: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """One row for the hosts that have the same. Its time is that of the last of them."""
    hosts_of: dict[tuple[str, ...], dict[str, str]] = {}
    for host, state in hosts.items():
        if found := state.get("release"):
            commits = (found[name][:12] or "-" for name in ("engine_commit", "model_commit"))
            key = (found["engine_version"], *commits, found["cards"].replace("NVIDIA ", "") or "none")
            hosts_of.setdefault(key, {})[host] = found["since"]
    rows = [[some(list(times), 2), *key, max(times.values())] for key, times in hosts_of.items()]
    return [["on", "vLLM", "its commit", "model's commit", "cards", "since"], *rows] if rows else []


def _as_sentences(table: list[list[str]]) -> list[str]:
    return [
        f"{row[0]}: " + ", ".join(f"{heading} {cell}".strip() for heading, cell in zip(table[0][1:], row[1:]) if cell)
        for row in table[1:]
    ]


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
