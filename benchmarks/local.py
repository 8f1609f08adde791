"""For the benchmarks that need no host: small files, and modules run on this machine."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars

from lab.places import CHECKOUT


def small_files(cache: Path) -> str:
    disable_progress_bars()
    return snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns="*.json", cache_dir=cache)


def seconds_of(*argv: str | Path, **options: Any) -> float:
    began = time.monotonic()
    subprocess.run(argv, check=True, capture_output=True, **options)
    return time.monotonic() - began


def run_module(name: str, **arguments: Any) -> tuple[float, dict[str, Any]]:
    """The seconds that it took in a process of its own, and its result."""
    request = json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str)
    argv = [sys.executable, "-m", f"ansible_collections.modelops.vllm.plugins.modules.{name}"]
    began = time.monotonic()
    printed = subprocess.check_output(argv, input=request, text=True, cwd=CHECKOUT / "playbooks/collections")
    return time.monotonic() - began, json.loads(printed)
