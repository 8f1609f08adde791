"""The serve options that decide memory, with the defaults that this engine has on this card."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._base.errors import Refusal
from ..._host.hardware import Hardware
from ..._spec import options, versions

GIB = 2**30


@dataclass(frozen=True)
class Settings:
    serve: options.Options
    env: Mapping[str, Any]
    version: versions.Version
    hardware: Hardware

    def count(self, name: str, default: int) -> int:
        return _count(name, self.serve[name]) if name in self.serve else default

    def mapping(self, name: str) -> dict[str, Any]:
        return options.as_mapping(name, self.serve.get(name))

    def switch(self, name: str, *, default: bool) -> bool:
        if f"no-{name}" in self.serve:
            return not options.is_on(self.serve[f"no-{name}"])
        return options.is_on(self.serve.get(name, default))

    @property
    def utilization(self) -> float:
        if "gpu-memory-utilization" not in self.serve:
            if self.measures_free_memory:
                return 1.0
            return 0.92 if self.version >= versions.DEDUCTS_CUDA_GRAPHS else 0.9
        given = self.serve["gpu-memory-utilization"]
        try:
            share = float(str(given))
        except ValueError:
            share = math.nan
        if not 0 < share <= 1:
            raise Refusal(f"The option gpu-memory-utilization is {given!r}.", "Write a share up to 1, like 0.9.")
        return share

    @property
    def measures_free_memory(self) -> bool:
        is_allowed = self.switch("enable-extensible-kv-cache", default=True)
        return self.version >= versions.MEASURES_FREE_MEMORY and is_allowed

    def has_new_runner(self, *, is_plain: bool) -> bool:
        """vLLM's V2 model runner, whose sampler needs less memory. Plain models have no experts or recurrent layers."""
        if (asked := self.env.get("VLLM_USE_V2_MODEL_RUNNER")) is not None:
            return _is_switched_on(asked)
        is_ngram = str(self.mapping("speculative-config").get("method")).startswith("ngram")
        if is_ngram and self.version < versions.NEW_RUNNER_TAKES_NGRAM:
            return False
        return self.version >= (versions.NEW_RUNNER_FOR_DENSE if is_plain else versions.NEW_RUNNER)

    def deducts_graphs(self, *, is_plain: bool) -> bool:
        if self.has_new_runner(is_plain=is_plain) and self.version < versions.NEW_RUNNER_DEDUCTS_GRAPHS:
            return False
        by_default = self.version >= versions.DEDUCTS_CUDA_GRAPHS
        asked = self.env.get("VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS", by_default)
        return self.measures_free_memory or _is_switched_on(asked)

    @property
    def sequences(self) -> int:
        return self.count("max-num-seqs", 1024 if self._card_gib >= 70 else 256)

    @property
    def batched_tokens(self) -> int:
        is_largest = self._card_gib >= 160 and self.version >= versions.LARGER_BATCHES
        return self.count("max-num-batched-tokens", 16384 if is_largest else 8192 if self._card_gib >= 70 else 2048)

    @property
    def fits_context_itself(self) -> bool:
        return str(self.serve.get("max-model-len")) in ("-1", "auto")

    def context(self, longest: int) -> int:
        return longest if self.fits_context_itself else self.count("max-model-len", longest)

    @property
    def context_shards(self) -> int:
        return self.count("decode-context-parallel-size", 1)

    @property
    def uses_mtp(self) -> bool:
        """DSpark without a draft of its own takes the checkpoint's layers for prediction too."""
        speculation = self.mapping("speculative-config")
        method = str(speculation.get("method"))
        return "mtp" in method or (method == "dspark" and not speculation.get("model"))

    @property
    def draft_tokens(self) -> int:
        given = str(self.mapping("speculative-config").get("num_speculative_tokens") or 0)
        if not re.fullmatch(r"[0-9]{1,4}", given):
            raise Refusal(f"num_speculative_tokens is {reprlib.repr(given)}.", "Write a small whole number, like 3.")
        return int(given)

    @property
    def generation(self) -> int:
        """10 for B200 and B300, and 12 for RTX cards."""
        return (self.hardware.capability or 0) // 10

    @property
    def attention_backend(self) -> str:
        return str(self.serve.get("attention-backend") or self.mapping("attention-config").get("backend")).upper()

    def tokens_in_flight(self, stages: int) -> int:
        """Asynchronous scheduling prepares a batch while another runs."""
        if self.version < versions.RESERVES_BATCHES_IN_FLIGHT:
            return self.batched_tokens
        return self.batched_tokens * (stages + self.switch("async-scheduling", default=True))

    @property
    def caches_states(self) -> bool:
        """Whether prefix caching is on for a model with recurrent layers."""
        return self.switch("enable-prefix-caching", default=self.version >= versions.CACHES_STATES)

    def caches_every_state(self, *, is_mamba2: bool) -> bool:
        """Older engines keep a Mamba2 state for every block, so that it grows with the context."""
        by_default = "all" if self.version < versions.CACHES_STATES else "align"
        return is_mamba2 and self.caches_states and self.serve.get("mamba-cache-mode", by_default) == "all"

    @property
    def saves_states_in_prefill(self) -> bool:
        return self.caches_states and self.version >= versions.SAVES_STATES_IN_PREFILL

    @property
    def graph_mode(self) -> str:
        """`NONE`, `PIECEWISE`, or `FULL` for every mode in which decoding gets full CUDA graphs."""
        if options.is_on(self.serve.get("enforce-eager")):
            return "NONE"
        # An optimization level and a mode that is given as a number mean the same up to 1.
        level = self.serve.get("optimization-level", 1 if self.serve.get("runner") == "pooling" else 2)
        name = str(self.mapping("compilation-config").get("cudagraph_mode", level)).upper()
        return {"0": "NONE", "1": "PIECEWISE", "NONE": "NONE", "PIECEWISE": "PIECEWISE"}.get(name, "FULL")

    @property
    def graph_sizes(self) -> int:
        """How many batch sizes get CUDA graphs: 1, 2, 4, then every eighth, and from 256 on every sixteenth."""
        if self.graph_mode == "NONE":
            return 0
        given = self.mapping("compilation-config")
        if isinstance(sizes := self.serve.get("cudagraph-capture-sizes", given.get("cudagraph_capture_sizes")), list):
            return len(sizes)
        most = 1024 if self.generation == 10 and self.version >= versions.LARGER_GRAPHS else 512
        largest = min(2 * self.sequences * (1 + self.draft_tokens), most)
        asked = self.serve.get("max-cudagraph-capture-size", given.get("max_cudagraph_capture_size"))
        if asked and asked != "auto":  # a profile's `auto` comes to about the default
            largest = _count("max-cudagraph-capture-size", asked)
        largest = min(largest, self.batched_tokens)
        return min(largest.bit_length(), 3) + min(largest, 256) // 8 + max(largest - 256, 0) // 16

    @property
    def _card_gib(self) -> float:
        return (self.hardware.memory_bytes or 0) / GIB


def _is_switched_on(variable: Any) -> bool:
    return str(variable) == "1" or options.is_on(variable)


def _count(name: str, value: Any) -> int:
    """As vLLM reads it: 128k is 128,000 and 128K is 131,072."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([kmgKMG]?)", str(value).strip())
    if not found or not 1 <= float(found[1]) * _multiplier(found[2]) < 2**63:
        raise Refusal(f"The option {name} is {reprlib.repr(value)}.", "Write a number above zero, like 8192 or 8K.")
    return int(float(found[1]) * _multiplier(found[2]))


def _multiplier(suffix: str) -> int:
    return int((1024 if suffix.isupper() else 1000) ** (" kmg".index(suffix.lower() or " ")))
