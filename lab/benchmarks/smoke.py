"""The smoke gate on real vLLM: false alarms, its time, and the drift of harmless and harmful changes."""

from __future__ import annotations

import json
import time
from pathlib import Path
from statistics import median
from typing import Any

from lab.beside import damaged_copy, serving_beside
from lab.drive import gateway, put, record, shell
from lab.hosts import Host
from plugins.module_utils._gates.endpoint import Endpoint
from plugins.module_utils._gates.smoke import drift, suite
from plugins.module_utils._gates.smoke.plan import Plan
from plugins.module_utils._gates.smoke.texts import TEXTS
from plugins.module_utils._spec.deployment import Deployment

from .bench_lab import fleet_of, show
from .local import REPEATS, repeat_bench

FEW_REPEATS = 3  # for the larger model and for bfloat16, which take three times as long on a CPU


def run() -> None:
    with fleet_of(1) as fleet:
        (host,) = fleet.hosts
        for model, times in (("smollm2-360m", FEW_REPEATS), ("smollm2-135m", REPEATS)):
            fleet.pivot(model=model)
            repeat(f"{model}, float32", gateway(host), record(host)["current"], times)
        bench_again(host)
        change_dtype(host)
        damage(host)
        survey_layers(host)


def repeat(what: str, url: str, current: dict[str, Any], times: int) -> None:
    plan = Plan(serve=current["release"]["serve"], reference=current["reference"])
    passed, seconds, drifts = 0, [], []
    for _ in range(times):
        began = time.monotonic()
        checks = suite.run(Endpoint(url), plan)["checks"]
        seconds.append(time.monotonic() - began)
        drifts.append(checks[-1].get("drift", float("nan")))
        passed += all(check["status"] == "pass" for check in checks)
        for check in checks:
            if check["status"] != "pass":
                print(f"  {check['name']}: {check['status']}. {check['detail']}")
    show(f"{what}: every check passed", f"{passed} of {times}", "all", is_met=passed == times)
    show("  median time, and highest drift", f"{median(seconds):.1f} s, {max(drifts):.3f}")


def bench_again(host: Host) -> None:
    current = record(host)["current"]
    settings = {name: value for name, value in current["release"]["bench"].items() if value is not None}
    repeat_bench(
        current["release"]["name"], Deployment.from_json(current).urls[0], **{**settings, "on_regression": "fail"}
    )


def change_dtype(host: Host) -> None:
    current = record(host)["current"]
    release = current["release"]
    with serving_beside(host, release, release["snapshots"][0]["path"], "--dtype=bfloat16") as url:
        repeat(f"{release['name']}, bfloat16 against float32", url, current, FEW_REPEATS)


def damage(host: Host) -> None:
    current = record(host)["current"]
    with serving_beside(host, current["release"], damaged_copy(host, current["release"], layer=25)) as url:
        *others, scored = suite.run(Endpoint(url), Plan(reference=current["reference"]))["checks"]
    show("heads misplaced in layer 25: drift", f"{scored['drift']:.3f}", "fails", is_met=scored["status"] == "fail")
    show("  still passing", ", ".join(check["name"] for check in others if check["status"] == "pass"))


def survey_layers(host: Host) -> None:
    """In transformers, since a start of vLLM for each layer would take half an hour."""
    release = record(host)["current"]["release"]
    put(host, "/tmp/layers.py", Path(__file__).with_name("smoke_layers.py").read_text())  # noqa: S108
    put(host, "/tmp/texts.json", json.dumps(TEXTS))  # noqa: S108
    python, model = f"{release['engine']['path']}/bin/python", release["snapshots"][0]["path"]
    scores = json.loads(shell(host, f"{python} -B /tmp/layers.py {model} /tmp/texts.json"))
    layers = sorted(drift.distance(each, scores["healthy"]) for each in scores["layers"])
    caught = sum(each > drift.LIMIT for each in layers)
    show("each layer damaged in turn: caught", f"{caught} of {len(layers)}")
    show("  lowest, median and highest drift", f"{layers[0]:.3f}, {median(layers):.3f}, {layers[-1]:.3f}")
    show("inputs of linear layers rounded to FP8: drift", f"{drift.distance(scores['fp8'], scores['healthy']):.3f}")
    show("  the same, in bfloat16 against float32", f"{drift.distance(scores['fp8_bfloat16'], scores['fp8']):.3f}")
