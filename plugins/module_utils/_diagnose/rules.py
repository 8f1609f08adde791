"""Known failures, one entry each. The first rule in this order that matches a line of the log names the failure.

To add one, write a pattern that no healthy log contains, and add a line that it must match to
tests/unit/test_diagnose.py.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: str
    remedy: str
    # Counts only if this was seen in the traceback that leads to it.
    within: str = ""
    # Also printed by servers that go on to start, and then it does not count.
    survivable: bool = False
    # A normal line, which means something only as the last one of a log that has stopped.
    on_stall: bool = False
    # Serve options that are safe to apply without asking, where the operator left them unset.
    cure: dict[str, Any] = field(default_factory=dict)


OUT_OF_MEMORY = r"OutOfMemoryError|CUDA out of memory"
FEWER_SEQUENCES = "Lower max-num-seqs, to 256 for a start, or lower gpu-memory-utilization."
FETCH_AGAIN = "Pivot again with vllm_model_verify=full, which fetches the damaged files again."

RULES = (
    # Memory
    Rule(
        "sampler_warmup_oom",
        r"out of memory occurred when warming up sampler",
        FEWER_SEQUENCES,
        cure={"max-num-seqs": 256},
    ),
    Rule(
        "sampler_warmup_oom",
        OUT_OF_MEMORY,
        FEWER_SEQUENCES,
        within=r"dummy_sampler_run|warmup_kernels",
        cure={"max-num-seqs": 256},
    ),
    Rule(
        "kv_cache_too_small",
        r"To serve at least one request|No available memory for the cache blocks",
        "Lower max-model-len, raise gpu-memory-utilization, or use a layout with more GPUs.",
    ),
    Rule(
        "free_memory_below_utilization",
        r"on startup is less than desired GPU memory utilization",
        "Something else holds GPU memory. Stop it, or lower gpu-memory-utilization.",
    ),
    Rule(
        "weights_do_not_fit",
        r"Failed to load model - not enough GPU memory",
        "Use a layout with more GPUs, or a smaller quantization.",
    ),
    Rule(
        "weights_do_not_fit",
        OUT_OF_MEMORY,
        "Use a layout with more GPUs, or a smaller quantization.",
        within=r"in load_model",
    ),
    Rule(
        "kv_cache_does_not_fit",
        OUT_OF_MEMORY,
        "Lower kv-cache-memory-bytes or num-gpu-blocks-override if one is set, and else gpu-memory-utilization.",
        within=r"in _?(allocate|initialize)_kv_cache(_tensors)?$",
    ),
    Rule(
        "runtime_oom_sparse_attention",
        OUT_OF_MEMORY,
        "A batch needed memory that profiling did not count, as sparse attention does."
        " Lower max-num-batched-tokens or gpu-memory-utilization.",
    ),
    Rule(
        "dev_shm_too_small",
        r"Error while creating shared memory segment|Insufficient space in /dev/shm",
        "Enlarge /dev/shm.",
    ),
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
        "Set a block-size that every attention backend accepts. MiniMax-M3 needs 128.",
    ),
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
    # Kernels, driver and toolchain
    Rule(
        "driver_library_mismatch",
        r"Driver/library version mismatch",
        "The driver was upgraded under a running kernel. Reboot the host.",
    ),
    Rule(
        "driver_too_old",
        r"NVIDIA driver on your system is too old",
        "Upgrade the driver (CUDA 13 needs R580), or set vllm_engine_variant to an older CUDA.",
    ),
    Rule(
        "fabric_manager_802",
        r"Error 802: system not yet initialized",
        "Install and start nvidia-fabricmanager, and nvlsm on B200 and B300.",
    ),
    Rule(
        "ptx_unsupported_toolchain",
        r"PTX was compiled with an unsupported toolchain",
        "The wheel's CUDA is newer than the driver's. Upgrade the driver.",
    ),
    Rule(
        "no_kernel_image",
        r"no kernel image is available|is not compatible with the current PyTorch installation",
        "Use an engine built for this card. Blackwell needs CUDA 12.8 or newer.",
    ),
    Rule(
        "cuda_variant_mismatch",
        r"ImportError: libcudart\.so\.\d+",
        "vLLM and torch were built for different CUDA versions. Set vllm_engine_variant.",
    ),
    Rule(
        "torch_abi_mismatch",
        r"\.so: undefined symbol: _Z",
        "torch is not the one that this vLLM was built against. Install another build.",
        survivable=True,
    ),
    Rule(
        "no_attention_backend_sm120",
        r"No valid attention backend found",
        "This engine has no attention kernel for this model on this card. Use a newer engine.",
    ),
    Rule(
        "deepgemm_sm120",
        r"deepgemm.*Unknown (SF transformation|recipe)",
        "Set VLLM_USE_DEEP_GEMM=0 in the profile's env, or use another engine.",
    ),
    Rule(
        "triton_shared_memory_sm120",
        r"out of resource: shared memory",
        "A kernel needs more on-chip memory than this card has. Leave kv-cache-dtype at a 16-bit type.",
        survivable=True,
    ),
    Rule(
        "ninja_not_on_path",
        r"No such file or directory: 'ninja'",
        "Install ninja, and keep the engine's bin folder in any PATH that you set.",
    ),
    Rule(
        "nvcc_missing_or_mismatched",
        r"Could not find nvcc|nvcc: not found"
        r"|CUDA compiler and CUDA toolkit headers are incompatible|SM 12\.x requires CUDA >=",
        "Install the CUDA toolkit that matches torch, and set CUDA_HOME in the profile's env.",
        survivable=True,
    ),
    Rule(
        "python_headers_or_cc_missing",
        r"Python\.h: No such file|Failed to find C compiler",
        "Install gcc and the headers of the engine's Python.",
    ),
    Rule(
        "jit_host_oom",
        r"FAILED: \[code=137\]|ninja: build stopped",
        "A kernel's compile failed. Code 137 means that RAM ran out: lower MAX_JOBS in the profile's env.",
    ),
    Rule(
        "flashinfer_cubin_download",
        r"BatchedGemmEnums\.h not found|Failed to connect to NVIDIA artifactory"
        r"|FlashInfer's precompiled kernels are missing",
        "FlashInfer's kernels could not be fetched. Run `vllm download-kernels` in the engine.",
        survivable=True,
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
