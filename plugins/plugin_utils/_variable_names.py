"""Names that would be ignored although they plainly mean one of the collection's settings."""

from __future__ import annotations

import difflib
import json
from collections.abc import Collection

SHORT = ("model", "layout", "speculative", "engine", "revision", "hardware", "sweep", "good", "bad", "service")
# Facts that the roles set, artifacts that a workflow hands on, and what roles take from each other.
OURS_BESIDES = frozenset(
    "vllm_" + name
    for name in (
        *("engine_resolved", "engine_result", "host_has_tools", "host_python", "host_state", "model_engine"),
        *("model_snapshots", "pivot_answers", "pivot_export", "pivot_report", "pivot_table", "service_pivot"),
        *("service_result", "sweep_results", "pivot_bisection"),
    )
)
# How much of a name must agree with one of ours. Another role's vllm_model_tokenizer is at 0.85 of vllm_model_token.
LIKENESS = 0.87

LAYOUTS = {
    **dict.fromkeys(("tp", "tp_size", "tensor_parallel", "tensor_parallel_size"), "tp4"),
    **dict.fromkeys(("dp", "dp_size", "data_parallel", "data_parallel_size"), "dp8"),
    **dict.fromkeys(("pp", "pp_size", "pipeline_parallel", "pipeline_parallel_size"), "tp4-pp2"),
    **dict.fromkeys(("ep", "expert_parallel", "enable_expert_parallel"), "tp8-ep"),
    **dict.fromkeys(("replicas", "num_replicas"), "2xtp4"),
}
# Only those of `vllm serve` that nothing else is likely to be called.
OPTIONS = {
    **{
        name: name.replace("_", "-")
        for name in (
            *("async_scheduling", "attention_backend", "block_size", "chat_template", "compilation_config"),
            *("cpu_offload_gb", "distributed_executor_backend", "dtype", "enable_auto_tool_choice"),
            *("enable_chunked_prefill", "enable_lora", "enable_prefix_caching", "enforce_eager", "generation_config"),
            *(
                "gpu_memory_utilization",
                "hf_overrides",
                "kv_cache_dtype",
                "kv_cache_memory_bytes",
                "limit_mm_per_prompt",
            ),
            *("load_format", "lora_modules", "max_cudagraph_capture_size", "max_lora_rank", "max_model_len"),
            *("max_num_batched_tokens", "max_num_seqs", "moe_backend", "quantization", "reasoning_parser"),
            *("served_model_name", "speculative_config", "tokenizer_mode", "tool_call_parser", "trust_remote_code"),
        )
    },
    **dict.fromkeys(("context_length", "max_model_length", "max_seq_len", "max_len"), "max-model-len"),
    **dict.fromkeys(("gpu_memory_util", "gpu_mem_util", "gpu_util"), "gpu-memory-utilization"),
    "prefix_caching": "enable-prefix-caching",
}
OTHERS = {
    **dict.fromkeys(("speculate", "speculation", "spec_decode", "mtp", "eagle", "eagle3"), "speculative=true"),
    **dict.fromkeys(("nightly", "vllm_version", "vllm_commit", "engine_version"), "engine=BUILD"),
    **dict.fromkeys(("model_id", "model_name", "model_path", "hf_model"), "model=NAME"),
    **dict.fromkeys(("model_revision", "hf_revision"), "revision=COMMIT"),
    **dict.fromkeys(("gpus", "cuda_visible_devices"), "vllm_service_gpus=0,1,2,3"),
    **dict.fromkeys(
        ("serve", "extra_serve", "serve_args"), """'{"vllm_pivot_extra_serve": {"max-model-len": 8192}}'"""
    ),
    **dict.fromkeys(("hf_token",), "@FILE, with vllm_model_token in that file"),
}


def on_command_line(name: str, known: Collection[str]) -> str:
    """The right way to say what this extra variable means, or nothing if it may mean something else."""
    plain = _plain(name)
    for each in (plain, plain.removeprefix("vllm_"), *_without_role(plain, known)):
        if each in LAYOUTS:
            return f"Give the whole layout, such as -e layout={LAYOUTS[each]}."
        if each in OPTIONS:
            option = json.dumps({"vllm_pivot_extra_serve": {OPTIONS[each]: "VALUE"}})
            return f"Write -e '{option}', or put it under serve in the profile."
        if each in OTHERS:
            return f"Write -e {OTHERS[each]}."
        if each in SHORT:
            return f"Did you mean '{each}'?"
    # The right setting under the wrong role, or without a word of its middle.
    for setting in _without_role(plain, known):
        same_role = [
            each for each in known if each.startswith(plain.removesuffix(setting)) and each.endswith(f"_{setting}")
        ]
        if meant := same_role or [
            each for each in known if each.split("_", 2)[2] == setting and "pivot" in f"{each} {plain}"
        ]:
            return f"Did you mean '{meant[0]}'?"
    slips = (each for each in SHORT if _is_slip(plain, each))
    return next((f"Did you mean '{each}'?" for each in slips), "") or anywhere(name, known)


def anywhere(name: str, known: Collection[str]) -> str:
    """The same for a variable of the inventory or the play, where other roles have their own."""
    plain = _plain(name)
    start, _bar, rest = plain.partition("_")
    if start != "vllm" and not _is_slip(start, "vllm"):
        return ""
    nearest = difflib.get_close_matches(rest[:200], [each.removeprefix("vllm_") for each in known], 1, LIKENESS)
    return f"Did you mean 'vllm_{nearest[0]}'?" if nearest else ""


def place_in_profile(key: str) -> str:
    """For a key that a profile has at the wrong level."""
    plain = _plain(key)
    if plain in LAYOUTS:
        return f"Give the whole layout, such as `layout: {LAYOUTS[plain]}`."
    return f"Put `{OPTIONS[plain]}` under serve." if plain in OPTIONS else ""


def _plain(name: str) -> str:
    return name.lower().lstrip("-").replace("-", "_")


def _without_role(name: str, known: Collection[str]) -> list[str]:
    roles = {"_".join(each.split("_")[:2]) + "_" for each in known}
    return [name.removeprefix(role) for role in roles if name.startswith(role)]


def _is_slip(word: str, meant: str) -> bool:
    """Two letters swapped, or one missing, added or wrong. `mode` and `models` are words of their own."""
    if word in ("mode", "models", "modes", "modal", "engines", "layouts", "revisions", "sleep", "sweeps", "llm"):
        return False
    if len(word) == len(meant):
        wrong = [index for index, (one, other) in enumerate(zip(word, meant)) if one != other]
        return len(wrong) == 1 or (len(wrong) == 2 and wrong[1] - wrong[0] == 1 and sorted(word) == sorted(meant))
    short, long = sorted((word, meant), key=len)
    return any(long[:index] + long[index + 1 :] == short for index in range(len(long)))
