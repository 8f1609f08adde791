"""The serve options that decide memory, with the defaults that this engine has on this card."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._engine import options, versions
from .._errors import Refusal
from .._host.hardware import Hardware

GIB = 2**30


@dataclass(frozen=True)
class Settings:
    serve: options.Options
    env: Mapping[str, Any]
    version: versions.Version
    hardware: Hardware

    def count(self, name: str, default: int) -> int:
        """As vLLM reads it: 128k is 128,000 and 128K is 131,072."""
        if name not in self.serve:
            return default
        found = re.fullmatch(r"(\d+(?:\.\d+)?)([kmgKMG]?)", str(self.serve[name]).strip())
        if not found or not 1 <= float(found[1]) * _multiplier(found[2]) < 2**63:
            raise Refusal(f"The option {name} is {self.serve[name]!r}.", "Write a number above zero, like 8192 or 8K.")
        return int(float(found[1]) * _multiplier(found[2]))

    def mapping(self, name: str) -> dict[str, Any]:
        return options.as_mapping(name, self.serve.get(name))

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
        is_allowed = options.is_on(self.serve.get("enable-extensible-kv-cache", True))
        return self.version >= versions.MEASURES_FREE_MEMORY and is_allowed

    def has_new_runner(self, *, has_experts: bool) -> bool:
        """vLLM's V2 model runner, whose sampler needs less memory."""
        if (asked := self.env.get("VLLM_USE_V2_MODEL_RUNNER")) is not None:
            return _is_switched_on(asked)
        is_ngram = str(self.mapping("speculative-config").get("method")).startswith("ngram")
        if is_ngram and self.version < versions.NEW_RUNNER_TAKES_NGRAM:
            return False
        return self.version >= (versions.NEW_RUNNER if has_experts else versions.NEW_RUNNER_FOR_DENSE)

    def deducts_graphs(self, *, has_experts: bool) -> bool:
        if self.has_new_runner(has_experts=has_experts) and self.version < versions.NEW_RUNNER_DEDUCTS_GRAPHS:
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
        return "mtp" in str(self.mapping("speculative-config").get("method"))

    @property
    def draft_tokens(self) -> int:
        given = str(self.mapping("speculative-config").get("num_speculative_tokens", 0))
        return int(given) if given.isdigit() else 0

    @property
    def _card_gib(self) -> float:
        return (self.hardware.memory_bytes or 0) / GIB


def _is_switched_on(variable: Any) -> bool:
    return str(variable) == "1" or options.is_on(variable)


def _multiplier(suffix: str) -> int:
    return int((1024 if suffix.isupper() else 1000) ** (" kmg".index(suffix.lower() or " ")))
