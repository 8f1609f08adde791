"""A sweep's results as they are stored, and what follows from them."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench.shapes import Shape
from ...module_utils._host.clock import Clock
from .._desired.profile import local_path, located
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


def assemble(space: Space, model: str, hosts: Mapping[str, Mapping[str, Any]], target: float | None) -> Run:
    """Each host has its `request`, `engine`, `gpus`, `trials`, `points`, `left_out` and `failures`."""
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
        "target": target,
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
        for section in ("left_out", "failures"):
            run[section] += [{**each, "host": name} for each in host[section]]
    run["choices"] = _choices(run, space, model, target) if target else []
    return run


def _choices(run: Run, space: Space, model: str, target: float) -> list[dict[str, Any]]:
    found = []
    for (hardware, input_len, output_len), group in points.grouped(
        run["points"], "hardware", "input_len", "output_len"
    ).items():
        best = points.best_for(group, target)
        where = {"hardware": hardware, "input_len": input_len, "output_len": output_len}
        found.append({**where, "point": best, "command": best and _command(run, space, model, best)})
    return found


def _command(run: Run, space: Space, model: str, point: points.Point) -> str:
    engine = run["hosts"][point["host"]]["engine"]["source"]
    variables = {
        "model": model,
        "layout": point["layout"],
        "speculative": str(points.is_speculative(point)).lower(),
        "engine": engine,
        "revision": run["model"]["commit"],
    }
    # Ansible splits name=value at spaces, so such a value goes as JSON.
    as_json: dict[str, Any] = {name: value for name, value in variables.items() if re.search(r"[\s\"'\\]", value)}
    words = [f"{name}={value}" for name, value in variables.items() if value and name not in as_json]
    as_json.update({"vllm_pivot_extra_serve": space.serve} if space.serve else {})
    words += [json.dumps(as_json)] if as_json else []
    return shlex.join(["ansible-playbook", "playbooks/pivot.yml", *(each for word in words for each in ("-e", word))])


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
