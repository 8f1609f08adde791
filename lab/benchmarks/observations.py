"""The fit against the memory figures that real servers logged. They are other people's, kept outside the project."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lab.places import CHECKOUT
from plugins.module_utils._gates.fit.checkpoint import Checkpoint
from plugins.module_utils._gates.fit.estimate import Estimator
from plugins.module_utils._gates.fit.settings import GIB, Settings
from plugins.module_utils._host import cards
from plugins.module_utils._host.hardware import Hardware
from plugins.module_utils._spec import versions
from plugins.module_utils._spec.layout import Layout
from plugins.module_utils._weights import model_config

DATA = CHECKOUT.parent / "shared/data"
OPTIONS = ("gpu_memory_utilization", "kv_cache_dtype", "max_model_len", "max_num_batched_tokens", "max_num_seqs")


@dataclass(frozen=True)
class Comparison:
    label: str
    logged_bytes: float
    counted_bytes: int
    logged_gib: float
    # None unless the log gives the card, the engine, the utilization and the weights.
    counted_gib: float | None


def comparisons() -> Iterator[Comparison]:
    for seen in json.loads((DATA / "kv_observations.json").read_text()):
        if seen["kv_gib_per_gpu"] and seen["kv_tokens"]:
            yield _compare(seen)


def _compare(seen: dict[str, Any]) -> Comparison:
    config = model_config.read(DATA / "configs" / seen["config"])
    if "cut to 30 layers" in seen["model"]:
        config["num_hidden_layers"] = 30
    serve = {name.replace("_", "-"): seen[name] for name in OPTIONS if seen.get(name)}
    serve["decode-context-parallel-size"] = seen.get("dcp") or 1
    serve["enforce-eager"] = "eager" in f"{seen['evidence']} {seen.get('notes')}"
    if seen.get("speculative"):
        serve["speculative-config"] = {"method": seen["speculative"]}
    if "AWQ" in seen["model"]:
        config.pop("quantization_config")
    env = {"VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS": "0"} if seen.get("cudagraph_estimate_deducted") is False else {}
    card = cards.named(seen["gpu"] or "")
    settings = Settings(serve, env, versions.parse(seen["vllm_version"]), Hardware.parse(f"8x-{card or 'b200'}"))
    # The logged weights go in as they are, so that what is compared is the overheads.
    model = Checkpoint(config, {"whole": int((seen["weights_gib_per_gpu"] or 1) * GIB)})
    fit = Estimator(model, None, settings).fit(Layout(tp=seen["tp"]))
    is_complete = card and all(seen[name] for name in ("vllm_version", "gpu_memory_utilization", "weights_gib_per_gpu"))
    extras = [f"dcp{seen.get('dcp')}"] * ((seen.get("dcp") or 1) > 1) + ["mtp"] * bool(seen.get("speculative"))
    return Comparison(
        label=" ".join([seen["model"].rpartition("/")[2], card or "?", f"tp{seen['tp']}", *extras]),
        logged_bytes=seen["kv_gib_per_gpu"] * GIB / seen["kv_tokens"],
        counted_bytes=fit.kv_bytes_per_token or 0,
        logged_gib=seen["kv_gib_per_gpu"],
        counted_gib=fit.kv_gib_per_gpu if is_complete else None,
    )
