"""The plan as text: for each kind of host, one row a layout, and the sums behind the chosen one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._host.hardware import Hardware
from .gate_table import aligned

HEADINGS = ["layout", "GPUs", "fits", "weights GiB", "KV GiB", "KV tokens", "users", ""]
ANSWERS = {True: "yes", False: "no", None: "unknown"}


def render(hosts: Mapping[str, Mapping[str, Any]]) -> str:
    hosts_of: dict[str, list[str]] = {}
    for host, plan in hosts.items():
        if plan.get("fit", {}).get("layouts"):
            hosts_of.setdefault(_one(plan), []).append(host)
    return "\n\n".join(f"{', '.join(names)}: {text}" for text, names in hosts_of.items())


def _one(plan: Mapping[str, Any]) -> str:
    fit = plan["fit"]
    context = f", users at {fit['context']:,} tokens each" if fit["context"] else ""
    hosts = f"{plan['nodes']} hosts, each with " if plan.get("nodes", 1) > 1 else ""
    title = f"{plan['model']} on {hosts}{Hardware.parse(plan['hardware']).label}. GiB are for one GPU{context}."
    rows = [
        [
            row["layout"] + (" *" if row["layout"] == fit["layout"] else ""),
            str(row["gpus"]),
            ANSWERS[row["fits"]],
            _figure(row["weights_gib_per_gpu"], ".1f"),
            _figure(row["kv_gib_per_gpu"], ".1f"),
            _figure(row["kv_tokens"], ","),
            _figure(row["users"], ".1f"),
            row["detail"],
        ]
        for row in fit["layouts"]
    ]
    sums = [f"  {line}" for line in fit["arithmetic"]]
    speculation = ["", "Can it speculate?", *(f"  {line}" for line in fit["speculation"])]
    return "\n".join(
        [title, "", *aligned([HEADINGS, *rows]), "", f"* {fit['layout']}: {fit['why']}.", *sums, *speculation]
    )


def _figure(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
