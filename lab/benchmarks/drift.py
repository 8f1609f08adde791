"""Drift's false alarms and catches, on SmolLM2 with FP8 activations, as it is and with experts."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from lab import drive
from plugins.module_utils._base.checks import Check
from plugins.module_utils._gates.smoke.drift import compare
from plugins.module_utils._gates.smoke.plan import Plan
from plugins.module_utils._gates.smoke.reference import Reference, Scores
from plugins.module_utils._gates.smoke.texts import TEXTS

from .bench_lab import fleet_of, show

Shell = Callable[[str], str]
# The limits were set on these layers and on the seeds below 100, so none of them is counted.
CALIBRATION = (1, 13, 25, 28)
HARMLESS = [(seed, 0, 0) for seed in range(100, 141)]
HARMFUL = [
    (200 + 2 * layer + heads, layer, heads) for layer in range(30) if layer not in CALIBRATION for heads in (1, 2)
]


def run() -> None:
    with fleet_of(1) as fleet:
        fleet.pivot()
        (host,) = fleet.hosts
        survey(lambda script: drive.shell(host, script), drive.record(host)["current"]["release"])


def survey(shell: Shell, release: Mapping[str, Any]) -> None:
    for kind in ("dense", "MoE"):
        found = scored(shell, release, [*HARMLESS, *HARMFUL], has_experts=kind == "MoE")
        healthy, damaged = found[: len(HARMLESS)], found[len(HARMLESS) :]
        # Each has a reference of its own, or one lucky reference would decide them all.
        harmless = [compare(new, Reference(old), Plan()) for old, new in zip(healthy, healthy[1:])]
        harmful = [compare(new, Reference(old), Plan()) for old, new in zip(healthy * 2, damaged)]
        alarms, caught = (sum(each["status"] == "fail" for each in checks) for checks in (harmless, harmful))
        show(f"{kind}: false alarms", f"{alarms} of {len(harmless)}", "none", is_met=not alarms)
        _spread(harmless)
        show(f"{kind}: damage caught", f"{caught} of {len(harmful)}", "95%", is_met=caught >= 0.95 * len(harmful))
        _spread(harmful)
        for (_seed, layer, _heads), each in zip(HARMFUL, harmful):
            if each["status"] != "fail":
                show(f"  missed in layer {layer}: loss, and its error", f"{each['loss']:.4f}, {each['loss_error']:.4f}")


def scored(shell: Shell, release: Mapping[str, Any], changes: Sequence[Any], *, has_experts: bool) -> list[Scores]:
    job = json.dumps({"texts": TEXTS, "changes": changes, "has_experts": has_experts})
    program = Path(__file__).with_name("drift_layers.py").read_text()
    python, model = f"{release['engine']['path']}/bin/python", release["snapshots"][0]["path"]
    said = shell(f"{python} -B - {model} /dev/fd/3 <<'PROGRAM' 3<<'JOB'\n{program}PROGRAM\n{job}\nJOB")
    return [Scores.of(json.loads(line)) for line in said.splitlines()]


def _spread(checks: Sequence[Check]) -> None:
    figures = {
        "loss": [each["loss"] for each in checks],
        "loss over its standard error": [each["loss"] / each["loss_error"] for each in checks],
        "movement of a token": [each["drift"] for each in checks],
    }
    for name, found in figures.items():
        show(f"  {name}: least, median, most", f"{min(found):.3f}, {median(found):.3f}, {max(found):.3f}")
