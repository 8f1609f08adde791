"""A sweep's results as they are stored."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench.shapes import Shape
from ...module_utils._host.clock import Clock
from .._desired.profile import local_path, located
from .._rollout.trials import warnings_in
from . import outline, points
from .space import Space

FORMAT = 1
FILE = "results.json"
# A point takes some 60 values and 2 kB, and each kind of host measures up to 10,000.
LIMITS = bounded.Limits(mebibytes=64, values=3_000_000)
# What a comparison reads.
COMPARED = {
    "format": int,
    "finished": str,
    "model": {"repo": str, "commit": str},
    "method": {"rounds": int, "range_ratio": (int, float), "chat_template": bool, "prompts": str},
    "hosts": {str: {"cards": [str], "driver": object, "engine": {"version": object}}},
    "points": [{**dict.fromkeys(points.SHAPE, int), "layout": str, "hardware": str}],
}

Run = dict[str, Any]


def assemble(space: Space, hosts: Mapping[str, Mapping[str, Any]], target: float | None) -> Run:
    """Each host has its `request`, `engine`, `gpus`, `trials`, `fits`, `points`, `left_out`, `failures` and `noted`."""
    request = next(iter(hosts.values()))["request"]
    repo, commit = (request["snapshots"][0][key] for key in ("repo", "commit"))
    precision = re.search(r"(?:mx|nv)?fp[48]|int[48]|awq|gptq|bf16", repo.lower())
    run: Run = {
        "format": FORMAT,
        "name": space.name,
        "finished": Clock().stamp(),
        "model": {"name": request["name"], "repo": repo, "commit": commit, "precision": precision and precision[0]},
        "method": {
            "rounds": space.rounds,
            "range_ratio": space.range_ratio,
            "chat_template": space.speculates,
            "prompts": space.prompts.name if space.prompts else "random",
        },
        "hosts": {},
        "points": [],
        "left_out": [],
        "failures": [],
        "trials": [],
        "target": target,
        "choices": [],
    }
    for name, host in hosts.items():
        gpus = host["gpus"]
        hardware = (gpus[0]["card"] or gpus[0]["name"]) if gpus else "cpu"
        run["hosts"][name] = {
            "hardware": hardware,
            "cards": [gpu["name"] for gpu in gpus],
            "driver": gpus[0]["driver"] if gpus else None,
            "engine": host["engine"],
            "snapshots": host["request"]["snapshots"],
            "env": host["request"]["env"],
            "serve": {trial["label"]: trial["serve"] for trial in host["trials"]},
        }
        # The journal may also hold points of a wider space that was interrupted.
        wanted = {(trial["label"], Shape.of(shape)) for trial in host["trials"] for shape in trial["shapes"]}
        found = {(points.series(point), Shape.of(point)): point for point in host["points"]}
        run["points"] += [{**found[key], "host": name, "hardware": hardware} for key in sorted(wanted & set(found))]
        own = [each for each in run["points"] if each["host"] == name]
        run["trials"] += [{**each, "host": name} for each in _trials(host, own)]
        for section in ("left_out", "failures"):
            run[section] += [{**each, "host": name} for each in host[section]]
    return run


def _trials(host: Mapping[str, Any], measured: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of a trial that an interrupted run measured, the points still have the fixes."""
    found = {points.series(each): {"fixes": each.get("fixes", {}), "warnings": []} for each in measured}
    found.update({each["label"]: each for each in host["noted"]})
    fits = {trial["label"]: fit for trial, fit in zip(host["trials"], host["fits"])}
    return [
        {**each, "label": label, "warnings": [*warnings_in({"fit": fits.get(label, {})}), *each["warnings"]]}
        for label, each in found.items()
    ]


def load(given: str) -> Run:
    path = local_path(given)
    path = path / FILE if path.is_dir() else path
    refusal, remedy = f"{path} is not a sweep's results:", f"Name a {FILE} that a sweep wrote, or its folder."
    try:
        run: Run = bounded.parse_json(f"{refusal} it", bounded.read_bytes(path, LIMITS, remedy), LIMITS, remedy)
    except OSError as error:
        raise Refusal(f"{refusal} {error.strerror}.", remedy) from error
    if isinstance(run, dict) and isinstance(version := run.get("format"), int) and version != FORMAT:
        raise Refusal(f"{path} has format {version}, and this collection reads {FORMAT}.", "Upgrade it.")
    if flaw := next(outline.flaws(run, COMPARED), None):
        raise Refusal(f"{refusal} {flaw}.", remedy)
    with located(refusal):
        points.usable(run["points"])
    return run
