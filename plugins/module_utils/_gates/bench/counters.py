"""What the server's own counters say about a point."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..._base.errors import Refusal
from ..endpoint import Endpoint
from .result import is_figure

with contextlib.suppress(ImportError):  # the module reports it
    from prometheus_client.parser import text_string_to_metric_families

GENERATED = "vllm:generation_tokens_total"
PREEMPTIONS = "vllm:num_preemptions_total"
DRAFTS = "vllm:spec_decode_num_drafts_total"
DRAFTED = "vllm:spec_decode_num_draft_tokens_total"
ACCEPTED = "vllm:spec_decode_num_accepted_tokens_total"
BY_POSITION = "vllm:spec_decode_num_accepted_tokens_per_pos_total"
WANTED = (GENERATED, PREEMPTIONS, DRAFTS, DRAFTED, ACCEPTED, BY_POSITION)
LONGEST_LINE = 2000

# By name and draft position, summed over data-parallel engines.
Counters = Mapping[tuple[str, str], float]


def read(endpoint: Endpoint) -> Counters:
    """Empty if the server shows none."""
    try:
        return parse(endpoint.text("/metrics", time.monotonic() + 10))
    except Refusal:
        return {}


def parse(page: str) -> Counters:
    """A line that is no sample of a counter is passed over."""
    totals: Counter[tuple[str, str]] = Counter()
    for line in (line for line in page.split("\n") if line.startswith(WANTED) and len(line) <= LONGEST_LINE):
        with contextlib.suppress(ValueError, LookupError):
            for sample in (sample for family in text_string_to_metric_families(line) for sample in family.samples):
                position = str(int(sample.labels["position"])) if sample.name == BY_POSITION else ""
                if is_figure(sample.value):
                    totals[sample.name, position] += int(sample.value)
    return totals


def change(before: Counters, after: Counters) -> dict[str, Any]:
    """Fields of a point. None stands for a counter that the server lacks."""
    moved = {key: value - before[key] for key, value in after.items() if key in before}
    drafts, drafted, accepted = (moved.get((name, "")) for name in (DRAFTS, DRAFTED, ACCEPTED))
    by_position = sorted((int(position), count) for (name, position), count in moved.items() if name == BY_POSITION)
    return {
        "served_tokens": moved.get((GENERATED, "")),
        "preemptions": moved.get((PREEMPTIONS, "")),
        "drafts": drafts,
        "acceptance_length": 1 + accepted / drafts if drafts and accepted is not None else None,
        "acceptance_rate": accepted / drafted if drafted and accepted is not None else None,
        "acceptance_by_position": [count / drafts for _position, count in by_position] if drafts else [],
    }
