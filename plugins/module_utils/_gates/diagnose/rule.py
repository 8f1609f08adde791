"""What a known failure is recognised by, and the phases of a server's life in which it can come."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any


class Phase(Enum):
    DEVICE = "the card is opened"
    WEIGHTS = "the weights load"
    PROFILING = "memory is profiled"
    KV_CACHE = "the KV cache is allocated"
    GRAPHS = "CUDA graphs are captured"
    SAMPLER = "the sampler warms up"
    WARM_UP = "kernels warm up"
    SERVING = "requests are served"


# The functions of a traceback that place it. One phase calls those of another, so the first entry that is there counts.
FUNCTIONS = {
    Phase.WEIGHTS: r"load_(model|weights)|make_layers|_?initialize_model|create_weights|process_weights_after_loading",
    Phase.GRAPHS: r"capture_model|_capture_cudagraphs|profile_cudagraph_memory",
    Phase.SAMPLER: r"_?dummy_sampler_run|_?warmup_kernels",
    Phase.PROFILING: r"profile_run|determine_available_memory|determine_num_available_blocks",
    Phase.KV_CACHE: r"_?(allocate|initialize|init)_kv_cache(_tensors|_buffer)?",
    Phase.WARM_UP: r"_?compile_or_warm_up_model|kernel_warmup|flashinfer_autotune|deep_gemm_warmup",
    Phase.DEVICE: r"init_device",
    Phase.SERVING: r"execute_model|sample_tokens|run_busy_loop",
}
# The lines with which a phase begins, which place an error that has no such function.
BEGINNINGS = {
    Phase.WEIGHTS: r"Starting to load model|Loading model from scratch|Loading safetensors checkpoint shards: +0%",
    Phase.PROFILING: r"Model loading took",
    Phase.KV_CACHE: r"KV cache size",
    Phase.GRAPHS: r"Capturing cudagraphs|Capturing CUDA graphs",
    Phase.WARM_UP: r"Graph capturing finished|Autotuning process starts|DeepGEMM warmup",
    Phase.SERVING: r'Application startup complete|" 200 OK|Avg generation throughput',
}


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: str
    remedy: str
    # Counts only in this phase.
    phase: Phase | None = None
    # Counts only if a frame of its traceback matches this.
    within: str = ""
    # Counts only if the log has shown this by then, as it does a model's or a card's name.
    about: str = ""
    # The later error that this line is the cause of. It then counts even as a warning.
    leads_to: str = ""
    # Many causes end in this line, so it counts only if the log shows none of them.
    vague: bool = False
    # Also printed by servers that go on to start, and then it does not count.
    survivable: bool = False
    # A normal line, which means something only as the last one of a log that has stopped.
    on_stall: bool = False
    # Serve options that are safe to apply without asking, where the operator left them unset.
    auto_fix: dict[str, Any] = field(default_factory=dict)
    # Finds in the evidence a number that those options must not exceed.
    ceiling: str = ""
