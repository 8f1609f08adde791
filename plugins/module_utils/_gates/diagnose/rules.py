"""Known failures, one entry each. Of the rules that match the root error, the first in this order names the failure.

To add one, write a pattern that no healthy log contains, and add a line that it must match to
tests/unit/test_diagnose_rules.py. A kind that names a model, a card or a phase must ask for evidence of it.
"""

from __future__ import annotations

from .kernel_rules import KERNEL_RULES
from .memory_rules import MEMORY_RULES
from .rule import Rule

FETCH_AGAIN = "Pivot again with vllm_model_verify=full, which fetches the damaged files again."

RULES = (
    *MEMORY_RULES,
    # Layout and options
    Rule(
        "tp_not_dividing_heads",
        r"must be divisible by tensor parallel size",
        "Choose a layout whose TP divides the attention heads.",
    ),
    Rule(
        "fp8_block_not_divisible",
        r"is not divisible by weight quantization block_[nk]",
        "Use a smaller TP, or expert parallel, such as layout=tp8-ep.",
    ),
    Rule("too_few_gpus", r"is larger than the number of available GPUs", "Choose a layout with fewer GPUs."),
    Rule(
        "context_too_long",
        r"is greater than the derived max_model_len",
        "Lower max-model-len to the model's own context.",
    ),
    Rule(
        "minimax_m3_block_size",
        r"No common block size for",
        "Set block-size to 128, which MiniMax-M3 needs.",
        about=r"[Mm]ini[Mm]ax[-_]?[Mm]3",
    ),
    Rule("no_common_block_size", r"No common block size for", "Set a block-size that every attention backend accepts."),
    Rule(
        "invalid_parser_name",
        r"invalid (tool call|reasoning) parser",
        "Use one of the parser names that the error lists, or a newer engine.",
    ),
    Rule(
        "removed_cli_flag",
        r"error: unrecognized arguments",
        "This engine does not have that option. Remove it from the profile.",
    ),
    Rule(
        "json_arg_quoting",
        r"cannot be converted to <function loads",
        "The option is not valid JSON. Write it as a YAML mapping.",
    ),
    Rule(
        "port_in_use",
        r"\[Errno 98\]|EADDRINUSE",
        "Another program took the port. Stop it, or change vllm_service_first_port.",
    ),
    # Model and engine
    Rule(
        "unsupported_architecture",
        r"are not supported for now|was supported in vLLM until",
        "Use an engine that has this architecture.",
    ),
    Rule(
        "transformers_too_old",
        r"Transformers does not recognize this architecture|KeyError: 'glm_moe_dsa'|validator 'validate_layer_type'",
        "The engine's transformers is older than the model. Use a newer engine.",
    ),
    Rule(
        "transformers_too_new_kimi",
        r"cannot import name 'bytes_to_unicode'",
        "The model's tokenizer code predates this transformers. Use a newer revision of the model.",
        about=r"[Kk]imi",
    ),
    Rule(
        "transformers_mismatch",
        r"cannot import name '\w+' from 'transformers",
        "This code needs another version of transformers. Use a newer revision of the model, or another engine.",
    ),
    Rule(
        "remote_code_needed",
        r"contains custom code which must be executed",
        "The model needs its repository's code. Read that code, and then set trust-remote-code in the profile.",
    ),
    Rule(
        "unsupported_quantization",
        r"Unknown quantization method|does not match the quantization method|is not supported for the current GPU",
        "Leave the quantization option unset, or use a checkpoint that this engine and card support.",
    ),
    Rule(
        "unsupported_speculative_method",
        r"Unsupported speculative method",
        "The engine has no such drafter for this model. Pivot with speculative=false, or use an EAGLE3 draft.",
    ),
    Rule(
        "acceptance_near_zero",
        r"MTP speculative decoding layer \d+ weights missing",
        "The checkpoint has no MTP weights. Use one that has, or speculative=false.",
    ),
    Rule(
        "eagle3_unsupported_target",
        r"does not support EAGLE3 interface|Eagle3 is only supported for",
        "Use a newer engine, or speculative=false.",
    ),
    # Files
    Rule("truncated_shard", r"deserializing header: (incomplete metadata|MetadataIncompleteBuffer)", FETCH_AGAIN),
    Rule("lfs_pointer_files", r"deserializing header: (HeaderTooLarge|header too large)", FETCH_AGAIN),
    Rule("missing_weights", r"Cannot find any model weights|weights were not initialized from checkpoint", FETCH_AGAIN),
    Rule(
        "disk_full",
        r"No space left on device|Not enough free disk space",
        "Free some space on the disk that the error names.",
        survivable=True,
    ),
    Rule(
        "cache_dir_unwritable",
        r"\[Errno (30|13)\] (Read-only file system|Permission denied)",
        "The service can write only to its home and /tmp. Point that path there, or let its account read it.",
        survivable=True,
    ),
    Rule(
        "gated_repo",
        r"GatedRepoError|trying to access a gated repo",
        "Accept the model's terms on the Hub, and set vllm_model_token.",
    ),
    Rule(
        "hub_rate_limit",
        r"429 Client Error: Too Many Requests",
        "The Hub is limiting this address. Use a token or a mirror, and serve from local files.",
        survivable=True,
    ),
    Rule(
        "xet_stall",
        r"CAS service error",
        "Fetch again, with HF_HUB_DISABLE_XET=1 in vllm_host_environment if it recurs.",
    ),
    Rule(
        "download_false_success",
        r"Returning existing local_dir",
        "The Hub was out of reach, so the folder is unproved. Verify it with hf_snapshot.",
        survivable=True,
    ),
    Rule(
        "nightly_pin_vanished",
        r"no version of vllm\S*==",
        "The nightly index keeps one build. Give engine= the full commit.",
    ),
    # The service
    Rule(
        "systemd_specifier_expansion",
        r"Failed to resolve unit specifiers|Unit configuration has fatal error"
        r"|Referenced but unset environment variable",
        "A unit or drop-in has a bare % or $. Write %% and $$.",
        survivable=True,
    ),
    Rule(
        "logind_removeipc",
        r"'ShmRingBuffer' object has no attribute 'shared_memory'",
        "logind cleared the account's shared memory. Set vllm_host_user to a system account.",
    ),
    Rule("start_timeouts", r"Timed out waiting for engine", "Raise VLLM_ENGINE_READY_TIMEOUT_S in the profile's env."),
    *KERNEL_RULES,
    # Hangs
    Rule(
        "nccl_p2p_hang",
        r"vLLM is using nccl==",
        "Peer-to-peer traffic is probably blocked."
        " Turn off the IOMMU and ACS, or set both NCCL_P2P_DISABLE=1 and disable-custom-all-reduce.",
        on_stall=True,
    ),
    Rule(
        "health_ok_engine_hung",
        r"generation throughput: 0\.0 tokens/s, Running: [1-9]",
        "The engine hung with requests in it. Restart it, and try another engine if it recurs.",
        on_stall=True,
    ),
)
