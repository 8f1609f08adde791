"""InferenceX's two formats: an entry of its config, read as a search space, and its fields for a result."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._base.progress import some
from ...module_utils._gates.bench import shapes
from .._desired.profile import require_known
from .._desired.settings import mapping
from .points import Point, is_speculative

ROW_KEYS = ("tp", "ep", "dp-attn", "pp", "dcp-size", "pcp-size", "spec-decoding", "conc-start", "conc-end", "conc-list")
CONTEXT_MARGIN = 256
FIXED = "fixed-seq-len"


def _is_entry(data: Any) -> bool:
    return isinstance(data, Mapping) and ("scenarios" in data or "seq-len-configs" in data)


def is_config(data: Mapping[str, Any]) -> bool:
    return _is_entry(data) or any(map(_is_entry, data.values()))


def to_space(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The entry's image, runner and framework are passed over: the hosts and `engine=` decide those."""
    entries = (
        {name: config} if _is_entry(config) else {str(key): each for key, each in config.items() if _is_entry(each)}
    )
    if name not in entries and (name or len(entries) > 1):
        cause = f"It has no entry '{name}'.{suggestion(name, entries)}" if name else f"It has {len(entries)} entries."
        raise Refusal(cause, "Name one, as in sweep=FILE#ENTRY.")
    entry = entries.get(name) or next(iter(entries.values()))
    if entry.get("multinode") is True:
        raise Refusal("The entry is for several nodes.", "A sweep runs a layout on one host.")
    rows, longest = [], 0
    for scenario in (mapping("a scenario", each) for each in _fixed_scenarios(entry)):
        require_known(scenario, ("isl", "osl", "search-space"), "key")
        pair = shapes.length(scenario.get("isl")), shapes.length(scenario.get("osl"))
        longest = max(longest, sum(pair))
        rows += [_row(mapping("a row", each), pair) for each in shapes.items(scenario.get("search-space"))]
    if not rows:
        raise Refusal(f"The entry's {FIXED} scenarios have no rows.", "List them under search-space.")
    return {"model": entry.get("model"), "rows": rows, "serve": {"max-model-len": longest + CONTEXT_MARGIN}}


def _fixed_scenarios(entry: Mapping[str, Any]) -> list[Any]:
    kinds = mapping("scenarios", entry.get("scenarios"))
    if fixed := shapes.items(entry.get("seq-len-configs") or kinds.get(FIXED) or None):
        return fixed
    remedy = f"Name an entry that has {FIXED} scenarios, or write a search space with lengths of your own."
    if not (others := [str(kind) for kind in kinds if kind != FIXED]):
        raise Refusal("The entry has no scenarios.", remedy)
    what = "agentic" if all(kind.startswith("agentic") for kind in others) else "other"
    raise Refusal(f"The entry has only {what} scenarios ({some(others)}), which a sweep does not run.", remedy)


def _row(row: Mapping[str, Any], pair: tuple[int, int]) -> dict[str, Any]:
    require_known(row, ROW_KEYS, "key")
    for name in ("dcp-size", "pcp-size"):
        if row.get(name, 1) != 1:
            raise Refusal(
                f"A row has {name} {row[name]}, which a sweep cannot vary.", "Set it for all rows under serve."
            )
    if "tp" not in row:
        raise Refusal("A row has no tp.", "Give it the number of GPUs.")
    return {
        "lengths": [f"{pair[0]}/{pair[1]}"],
        "tp": row["tp"],
        "pp": row.get("pp", 1),
        "ep": str(row.get("ep", 1)) != "1",
        "dp_attention": row.get("dp-attn", False),
        # `mtp` is only their label for speculation. The profile says how.
        "speculative": row.get("spec-decoding", "none") != "none",
        "concurrency": row.get("conc-list") or f"{row.get('conc-start')}-{row.get('conc-end')}",
    }


def to_result(point: Point, run: Mapping[str, Any]) -> dict[str, Any]:
    """As in their agg_*.json: latencies in seconds, and `tp` as the GPUs of one pipeline stage."""
    latencies = {name: value for name, value in point.items() if name.endswith("_ms") and value is not None}
    return {
        "hw": point["hardware"],
        "conc": point["concurrency"],
        "image": f"vllm {run['hosts'][point['host']]['engine']['version']}",
        "model": run["model"]["repo"],
        "infmax_model_prefix": run["model"]["name"],
        "framework": "vllm",
        "precision": run["model"]["precision"],
        "spec_decoding": "mtp" if is_speculative(point) else "none",
        "disagg": False,
        "is_multinode": False,
        "isl": point["input_len"],
        "osl": point["output_len"],
        "tp": point["tp"] * point["dp"],
        "pp": point["pp"],
        "dcp_size": 1,
        "pcp_size": 1,
        "ep": point["ep"],
        "dp_attention": str(point["dp"] > 1).lower(),
        "tput_per_gpu": point["total_tok_s_gpu"],
        "output_tput_per_gpu": point["tok_s_gpu"],
        "input_tput_per_gpu": point["total_tok_s_gpu"] - point["tok_s_gpu"],
        **{name.removesuffix("_ms"): value / 1000 for name, value in latencies.items()},
        **{
            name.replace("tpot_ms", "intvty"): 1000 / value
            for name, value in latencies.items()
            if "tpot" in name and value
        },
    }
