"""The smoke gate on real vLLM: false alarms, its time, and the drift of harmless and harmful changes."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from statistics import median
from typing import Any

from lab.beside import DECODING_FAULT, damaged_copy, serving_beside
from lab.drive import gateway, record
from lab.hosts import Host
from plugins.module_utils._base.checks import Check
from plugins.module_utils._gates.endpoint import Endpoint
from plugins.module_utils._gates.smoke import suite
from plugins.module_utils._gates.smoke.plan import Plan
from plugins.module_utils._spec.deployment import Deployment

from .bench_lab import fleet_of, show
from .local import REPEATS, repeat_bench

Beside = Callable[..., AbstractContextManager[str]]
NGRAM = '--speculative-config={"method": "ngram", "num_speculative_tokens": 3, "prompt_lookup_max": 3}'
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
        current = record(host)["current"]
        beside = partial(serving_beside, host, current["release"], current["release"]["snapshots"][0]["path"])
        decoding(beside)
        fault_in_decoding(beside, current["reference"])


def repeat(what: str, url: str, current: dict[str, Any], times: int) -> None:
    plan = Plan(serve=current["release"]["serve"], reference=current["reference"])
    passed, seconds, scored = 0, [], []
    for _ in range(times):
        began = time.monotonic()
        checks = suite.run(Endpoint(url), plan)["checks"]
        seconds.append(time.monotonic() - began)
        scored.append(checks[-1])
        passed += all(check["status"] == "pass" for check in checks)
        for check in checks:
            if check["status"] != "pass":
                print(f"  {check['name']}: {check['status']}. {check['detail']}")
    show(f"{what}: every check passed", f"{passed} of {times}", "all", is_met=passed == times)
    show(
        "  median time, and drift's part of it",
        f"{median(seconds):.1f} s, {median(each['latency_s'] for each in scored):.1f} s",
    )
    show("  drift's highest loss", f"{max(each.get('loss', 0) for each in scored):.4f}")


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
    show("heads misplaced in layer 25: loss", f"{scored['loss']:.3f}", "fails", is_met=scored["status"] == "fail")
    show("  still passing", ", ".join(check["name"] for check in others if check["status"] == "pass"))


def decoding(beside: Beside) -> None:
    """`beside` starts the model with more options."""
    for what, options in (("plain", []), ("with ngram speculation", [NGRAM])):
        with beside(*options) as url:
            found = [_only("decode", url) for _ in range(REPEATS)]
        passed = sum(each["status"] == "pass" for each in found)
        show(f"decode, {what}: passed", f"{passed} of {REPEATS}", "all", is_met=passed == REPEATS)
        seconds = median(each["latency_s"] for each in found)
        show("  median time, and highest loss", f"{seconds:.1f} s, {max(each.get('loss', 0) for each in found):.3f}")


def fault_in_decoding(beside: Beside, reference: dict[str, Any]) -> None:
    with beside(DECODING_FAULT) as url:
        scored, decoded = _only("drift", url, reference=reference), _only("decode", url)
    show("a fault only in decoding: drift", scored["status"])
    show("  decode's loss", f"{decoded['loss']:.3f}", "fails", is_met=decoded["status"] == "fail")


def _only(name: str, url: str, **plan: Any) -> Check:
    return suite.run(Endpoint(url), Plan(checks=[name], **plan))["checks"][0]
