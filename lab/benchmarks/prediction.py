"""How long the model check and the fit take, and how far the fit is from what real servers logged."""

from __future__ import annotations

import json
import os
import statistics
import tempfile
from pathlib import Path

from lab.checkpoints import STORED, shard
from lab.places import OFFICIAL_ENGINE
from plugins.module_utils._base import bundle
from plugins.module_utils._gates.model import probe

from . import observations
from .bench_lab import show
from .local import run_module, seconds_of, small_files

ROUNDS = 3
SERVE = {"tool-call-parser": "hermes", "reasoning-parser": "qwen3", "enable-auto-tool-choice": True}
ENVIRONMENT = {"PATH": os.defpath, "VLLM_TARGET_DEVICE": "cpu", "HF_HUB_OFFLINE": "1"}
LIST_MODULES = """
import json, sys
sys.path.insert(0, "probe.pyz")
from modelops_vllm._engine import probe
probe.run(probe.Question(sys.argv[1], json.loads(sys.argv[2]), {}))
json.dump([name for name in sys.modules if name.startswith(("vllm.", "transformers."))], open("modules.json", "w"))
"""
IMPORT_THEM = """
import contextlib, importlib, json
for name in json.load(open("modules.json")):
    with contextlib.suppress(Exception):
        importlib.import_module(name)
"""


def _check(scratch: Path) -> None:
    model = small_files(scratch)
    (scratch / "probe.pyz").write_bytes(bundle.pack(probe))
    # This also writes the bytecode, which an engine on a host has from its install.
    seconds_of(
        OFFICIAL_ENGINE / "bin/python", "-c", LIST_MODULES, model, json.dumps(SERVE), cwd=scratch, env=ENVIRONMENT
    )
    imports, checks, repeats = [], [], []
    for number in range(ROUNDS):
        question = {"engine": OFFICIAL_ENGINE, "model": model, "serve": SERVE, "cache_dir": scratch / str(number)}
        imports.append(seconds_of(OFFICIAL_ENGINE / "bin/python", "-c", IMPORT_THEM, cwd=scratch, env=ENVIRONMENT))
        checks.append(run_module("vllm_model_check", **question)[0])
        repeats.append(run_module("vllm_model_check", **question)[0])
    bare, check, repeat = map(statistics.median, (imports, checks, repeats))
    show("the engine's import of the same modules", f"{bare:.1f} s")
    show("a check", f"{check:.1f} s, {check / bare:.2f} times", "1.5 times", is_met=check <= 1.5 * bare)
    show("the same check again", f"{repeat:.2f} s", "2 s", is_met=repeat < 2)


def _fit(folder: Path) -> None:
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(STORED["moonshotai/Kimi-K2.5"]["config"]))
    parts = [f"{name}_proj.weight_{part}" for name in ("gate", "up", "down") for part in ("packed", "scale", "shape")]
    index = {}
    for layer in range(60):
        names = [f"language_model.model.layers.{layer}.mlp.experts.{n}.{part}" for n in range(384) for part in parts]
        (folder / f"model-{layer}.safetensors").write_bytes(shard(dict.fromkeys(names, 2_750_000), with_data=False))
        index.update(dict.fromkeys(names, f"model-{layer}.safetensors"))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": index}))
    seconds = statistics.median(run_module("vllm_fit", model=folder, hardware="8x-b300")[0] for _ in range(ROUNDS))
    show(f"a fit of {len(index):,} tensors, with the choice of a layout", f"{seconds:.2f} s", "2 s", is_met=seconds < 2)


def _errors() -> None:
    for each in observations.comparisons():
        off = each.counted_bytes / each.logged_bytes - 1
        show(f"{each.label}: bytes a token", f"{each.counted_bytes:,}, {off:+.2%}", "1%", is_met=abs(off) <= 0.01)
        if each.counted_gib is not None:
            off = each.counted_gib - each.logged_gib
            is_met = abs(off) <= max(1.5, 0.05 * each.logged_gib)
            show(f"  KV memory, logged as {each.logged_gib} GiB", f"{off:+.2f} GiB", "5% or 1.5 GiB", is_met=is_met)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _check(Path(scratch))
        _fit(Path(scratch, "kimi"))
    if observations.DATA.is_dir():
        _errors()
    else:
        show("the fit against real logs", "skipped: no samples")
