"""For the benchmarks that need no host: small files, and modules run on this machine."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars

from lab.places import CHECKOUT, OFFICIAL_ENGINE

from .bench_lab import show

REPEATS = 20


def small_files(cache: Path) -> str:
    disable_progress_bars()
    return snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns="*.json", cache_dir=cache)


def seconds_of(*argv: str | Path, **options: Any) -> float:
    began = time.monotonic()
    subprocess.run(argv, check=True, capture_output=True, **options)
    return time.monotonic() - began


def run_module(name: str, **arguments: Any) -> tuple[float, dict[str, Any]]:
    """The seconds that it took in a process of its own, and its result."""
    seconds, result = _try_module(name, arguments)
    if result.get("failed"):
        raise SystemExit(f"{name} failed: {result['msg']}")
    return seconds, result


def _try_module(name: str, arguments: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    request = json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str)
    argv = [sys.executable, "-m", f"ansible_collections.modelops.vllm.plugins.modules.{name}"]
    began = time.monotonic()
    folder = CHECKOUT / "playbooks/collections"
    done = subprocess.run(argv, input=request, text=True, cwd=folder, stdout=subprocess.PIPE, check=False)
    return time.monotonic() - began, json.loads(done.stdout)


def repeat_bench(what: str, url: str, **settings: Any) -> None:
    """Measures a baseline, and holds the same server to it again and again."""
    with tempfile.TemporaryDirectory() as scratch:
        given = {"url": url, "engine": OFFICIAL_ENGINE, "tokenizer": small_files(Path(scratch)), **settings}
        baseline = run_module("vllm_bench", **given)[1]["points"]
        passed, loads, speeds = 0, [], []
        for _ in range(REPEATS):
            result = _try_module("vllm_bench", {**given, "baseline": baseline})[1]
            findings = [check for check in result["checks"] if check["status"] != "pass"]
            passed += not findings
            loads.append(os.getloadavg()[0])
            speeds += [new["tok_s"] / old["tok_s"] for new, old in zip(result["points"], baseline)]
            for check in findings:
                print(f"  {check['name']}: {check['status']}. {check['detail']}", flush=True)
    show(f"{what}: every check of the bench passed", f"{passed} of {REPEATS}", "all", is_met=passed == REPEATS)
    show("  throughput, of the baseline's", f"{min(speeds):.0%} to {max(speeds):.0%}")
    show("  load average", f"{min(loads):.1f} to {max(loads):.1f}")
