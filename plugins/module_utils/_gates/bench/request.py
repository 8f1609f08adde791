"""One call of the bench, by the module vllm_bench or by a switch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._base.checks import check
from ..._spec.layout import Layout
from ..._spec.options import as_mapping
from ..._spec.release import Release
from ..._spec.workload import Workload
from ..endpoint import Endpoint
from ..gate_options import BENCH, ENDPOINT, WORKLOAD, Spec, require_positive
from . import counters, gate, journal, judge, prompts, shapes
from .baseline import Baseline
from .client import Client
from .measure import Bench
from .one_pass import OnePass
from .replicas import Replicas

OPTIONS: Spec = {
    "engine": {"type": "path", "required": True},
    "tokenizer": {"type": "str", "no_log": False},
    "layout": {"type": "str", "default": "tp1"},
    "gpus": {"type": "int"},
    "speculative": {"type": "str"},
    "client": {"type": "str", "choices": ["auto", "rust", "python"], "default": "auto"},
    "baseline": {"type": "list", "elements": "dict", "default": []},
    "gpu_indexes": {"type": "list", "elements": "int", "default": []},
    "neighbours": {"type": "list", "elements": "str", "default": []},
    "replicas": {"type": "list", "elements": "str", "default": []},
    "labels": {"type": "dict", "default": {}},
    "journal": {"type": "path"},
    "trust_remote_code": {"type": "bool", "default": False},
    "user": {"type": "str"},
    **ENDPOINT,
    **BENCH,
    **WORKLOAD,
}


def about(release: Release, url: str, gpus: Sequence[int]) -> dict[str, Any]:
    """The options that describe a replica of this release."""
    speculation = as_mapping("speculative-config", release.serve.get("speculative-config"))
    return {
        "url": url,
        "model": release.service,
        "workload": release.workload.value,
        "engine": release.engine["path"],
        "tokenizer": release.model.path,
        "layout": release.layout,
        "speculative": speculation.get("method", "draft_model") if speculation else "none",
        "gpu_indexes": [] if release.group else list(gpus),  # one node's energy would mislead
        "trust_remote_code": "--trust-remote-code" in release.argv,
        "user": release.user,
    }


def as_gate(release: Release, url: str, gpus: Sequence[int], baseline: Sequence[Any]) -> dict[str, Any]:
    settings = {name: value for name, value in release.bench.items() if value is not None}
    return {**settings, **about(release, url, gpus), "baseline": list(baseline)}


def answer(given: Mapping[str, Any], *, dry_run: bool = False) -> dict[str, Any]:
    """`given` has the right types already. What it lacks gets its default."""
    params = {name: given.get(name, option.get("default")) for name, option in OPTIONS.items()}
    require_positive({name: params[name] for name in (*BENCH, "gpus")})
    wanted, layout = shapes.listed(params), Layout.parse(params["layout"])
    endpoint = Endpoint(params["url"], params["model"], params["api_key"])
    own_prompts = prompts.read(Path(params["prompts_file"])) if params["prompts_file"] else ()
    if dry_run or not wanted:
        why = "Check mode sends no load." if dry_run else "No concurrency is listed."
        return {"checks": [check("requests", "skipped", why)], "points": []}
    speculative = params["speculative"] or ("unknown" if (counters.DRAFTS, "") in counters.read(endpoint) else "none")
    workload = Workload(params["workload"])
    client = (Client if workload.generates else OnePass)(
        workload=workload,
        endpoint=endpoint,
        engine=Path(params["engine"]).absolute(),
        tokenizer=params["tokenizer"] or params["model"],
        kind=params["client"],
        # A draft is trained on chats, and accepts next to nothing of a raw prompt's continuation.
        chat_template=workload == Workload.GENERATE and (params["chat_template"] or speculative != "none"),
        prompts=own_prompts,
        **{name: params[name] for name in ("range_ratio", "trust_remote_code", "user")},
    )
    others = [Endpoint(url, params["model"], params["api_key"]) for url in params["replicas"]]
    labels = {
        **params["labels"],
        "layout": str(layout),
        "gpus": params["gpus"] or layout.gpus_per_replica * (1 + len(others)),
        **{name: getattr(layout, name) for name in ("tp", "dp", "pp")},
        "ep": layout.tp * layout.dp if layout.ep else 1,
        "speculative": speculative,
    }
    method = {name: params[name] for name in ("rounds", "warmup_rounds", "timeout", "gpu_indexes")}
    method["neighbours"] = [Endpoint(url) for url in params["neighbours"]]
    checks, points = gate.run(
        Replicas(client, labels, **method, others=others) if others else Bench(client, labels, **method),
        wanted,
        judge.Judge(
            limits={name: params[name] for name in judge.LIMITS if params[name] is not None},
            baseline=Baseline(
                [] if params["on_regression"] == "ignore" else params["baseline"], params["max_regression"]
            ),
            **{name: params[name] for name in ("min_acceptance_length", "on_regression")},
        ),
        params["budget"],
    )
    changed = bool(params["journal"]) and journal.append(Path(params["journal"]), points)
    return {"changed": changed, "checks": checks, "points": points}
