"""Each known failure gets its name, and only on evidence of it."""

import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.diagnose.reader import auto_fix_for, diagnose
from ansible_collections.modelops.vllm.plugins.module_utils._gates.diagnose.rules import RULES
from support import DATA, needs_data
from support.logs import CORE, OOM, STARTED, TRACEBACK, failed_start, frame, said

# A made-up line for each kind that one line can prove.
LINES = {
    "weights_do_not_fit": "Failed to load model - not enough GPU memory.",
    "too_few_gpus": "ValueError: World size (8) is larger than the number of available GPUs (4)",
    "context_too_long": "Value error, max_model_len (9) is greater than the derived max_model_len (8)",
    "unsupported_quantization": "ValueError: Unknown quantization method: x.",
    "unsupported_speculative_method": "NotImplementedError: Unsupported speculative method: 'mtp'",
    "missing_weights": "RuntimeError: Cannot find any model weights with x",
    "sampler_warmup_oom": "RuntimeError: CUDA out of memory occurred when warming up sampler with 9 dummy requests.",
    "kv_cache_too_small": "ValueError: No available memory for the cache blocks.",
    "free_memory_below_utilization": "ValueError: 3 GiB on startup is less than desired GPU memory utilization",
    "gpu_oom": "torch.OutOfMemoryError: CUDA out of memory.",
    "dev_shm_too_small": "RuntimeError: Insufficient space in /dev/shm",
    "tp_not_dividing_heads": "ValueError: The heads (9) must be divisible by tensor parallel size (2).",
    "fp8_block_not_divisible": "ValueError: 192 is not divisible by weight quantization block_n = 128.",
    "no_common_block_size": "ValueError: No common block size for 16.",
    "invalid_parser_name": "KeyError: 'invalid tool call parser: heron'",
    "removed_cli_flag": "vllm: error: unrecognized arguments: --heron",
    "json_arg_quoting": "vllm serve: error: Value {a} cannot be converted to <function loads at 0x1>.",
    "port_in_use": "OSError: [Errno 98] Address already in use",
    "unsupported_architecture": "ValueError: Model architectures ['Heron'] are not supported for now.",
    "transformers_too_old": "ValueError: It is `heron`, but Transformers does not recognize this architecture.",
    "transformers_mismatch": "ImportError: cannot import name 'bytes_to_unicode' from 'transformers.x'",
    "acceptance_near_zero": "ValueError: MTP speculative decoding layer 62 weights missing",
    "eagle3_unsupported_target": "RuntimeError: Model does not support EAGLE3 interface",
    "driver_library_mismatch": "Failed to initialize NVML: Driver/library version mismatch",
    "driver_too_old": "RuntimeError: The NVIDIA driver on your system is too old",
    "fabric_manager_802": "RuntimeError: Error 802: system not yet initialized",
    "ptx_unsupported_toolchain": "RuntimeError: the provided PTX was compiled with an unsupported toolchain.",
    "no_kernel_image": "RuntimeError: CUDA error: no kernel image is available",
    "cuda_variant_mismatch": "ImportError: libcudart.so.12: cannot open shared object file",
    "torch_abi_mismatch": "ImportError: /e/_C.so: undefined symbol: _Z5heron",
    "no_attention_backend": "ValueError: No valid attention backend found for cuda",
    "deepgemm_unsupported": "RuntimeError: Assertion error (deepgemm/layout.hpp:1): Unknown recipe",
    "triton_shared_memory": "OutOfResources: out of resource: shared memory",
    "ninja_not_on_path": "FileNotFoundError: [Errno 2] No such file or directory: 'ninja'",
    "nvcc_missing_or_mismatched": "RuntimeError: Could not find nvcc",
    "python_headers_or_cc_missing": "main.c:1:10: fatal error: Python.h: No such file or directory",
    "jit_host_oom": "FAILED: [code=137] heron.cuda.o",
    "flashinfer_cubin_download": "AssertionError: BatchedGemmEnums.h not found",
    "truncated_shard": "SafetensorError: Error while deserializing header: incomplete metadata",
    "lfs_pointer_files": "SafetensorError: Error while deserializing header: header too large",
    "disk_full": "OSError: [Errno 28] No space left on device",
    "cache_dir_unwritable": "OSError: [Errno 30] Read-only file system: '/cache'",
    "gated_repo": "OSError: You are trying to access a gated repo.",
    "hub_rate_limit": "HTTPError: 429 Client Error: Too Many Requests",
    "xet_stall": "RuntimeError: CAS service error",
    "download_false_success": "Returning existing local_dir `/m`",
    "nightly_pin_vanished": "Because there is no version of vllm==1.dev2, it cannot be installed.",
    "systemd_specifier_expansion": "vllm.service:9: Failed to resolve unit specifiers in %z",
    "logind_removeipc": "AttributeError: 'ShmRingBuffer' object has no attribute 'shared_memory'",
    "start_timeouts": "TimeoutError: Timed out waiting for engine core processes.",
    "jit_compile_failed": "heron.cu(12): error: identifier x is undefined",
    "cuda_compat_mismatch": "RuntimeError: Error 803: system has unsupported display driver / cuda driver combination",
    "no_usable_gpu": "RuntimeError: No CUDA GPUs are available",
    "system_library_too_old": "ImportError: /lib64/libc.so.6: version `GLIBC_2.99' not found",
    "library_missing": "ImportError: libheron.so.1: cannot open shared object file",
    "memory_profiling_disturbed": "AssertionError: Error in memory profiling. Initial free memory 9 GiB",
    "remote_code_needed": "ValueError: The repository a/b contains custom code which must be executed",
    "host_oom": "RuntimeError: unable to mmap 9 bytes from file <a.safetensors>: Cannot allocate memory (12)",
    "mamba_cache_too_small": "ValueError: max_num_seqs (512) exceeds available Mamba cache blocks (300).",
    "gpu_fault": "torch.AcceleratorError: CUDA error: uncorrectable ECC error encountered",
    "cuda_kernel_fault": "torch.AcceleratorError: CUDA error: an illegal memory access was encountered",
    "native_crash": "Fatal Python error: Segmentation fault",
    "nccl_error": "RuntimeError: NCCL error: unhandled system error",
    "worker_timeout": "TimeoutError: RPC call to sample_tokens timed out.",
}


@pytest.mark.parametrize(("kind", "line"), LINES.items())
def test_the_root_error_is_named_and_not_its_wrapper(kind, line):
    found = diagnose(failed_start(line))
    assert (found["kind"], found["evidence"]) == (kind, line)


def test_every_kind_that_a_line_can_prove_has_one():
    assert {rule.kind for rule in RULES if not (rule.on_stall or rule.phase or rule.about)} == set(LINES)


@pytest.mark.parametrize(
    ("functions", "kind"),
    [
        ("init_device", "device_init_oom"),
        ("make_layers __init__", "weights_do_not_fit"),
        ("load_model create_weights", "weights_do_not_fit"),
        ("_initialize_kv_caches determine_available_memory profile_run execute_model indexer", "profiling_oom"),
        ("determine_available_memory profile_cudagraph_memory initialize_kv_cache", "cuda_graph_oom"),
        ("initialize_from_config initialize_kv_cache _allocate_kv_cache_buffer", "kv_cache_does_not_fit"),
        ("compile_or_warm_up_model capture_model _dummy_run", "cuda_graph_oom"),
        ("compile_or_warm_up_model _dummy_sampler_run", "sampler_warmup_oom"),
        ("compile_or_warm_up_model warmup_kernels execute_model", "sampler_warmup_oom"),
        ("compile_or_warm_up_model flashinfer_autotune _dummy_run", "warmup_oom"),
        ("execute_model forward", "runtime_oom"),
        ("execute_model sparse_attn_indexer", "runtime_oom_sparse_attention"),
        ("forward", "gpu_oom"),
    ],
)
@pytest.mark.parametrize("error", [OOM, "RuntimeError: Triton Error [CUDA]: out of memory"])
def test_an_out_of_memory_is_named_by_the_phase_of_its_traceback(functions, kind, error):
    found = diagnose(failed_start(*map(frame, functions.split()), error))
    assert (found["kind"], found["evidence"]) == (kind, error)
    assert auto_fix_for(kind) == ({"max-num-seqs": 256} if kind == "sampler_warmup_oom" else {})


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        ("Loading model from scratch...", "weights_do_not_fit"),
        ("Model loading took 9 GiB", "profiling_oom"),
        ("GPU KV cache size: 9 tokens", "kv_cache_does_not_fit"),
        ("Capturing CUDA graphs (FULL): 10%", "cuda_graph_oom"),
        ("Application startup complete.", "runtime_oom"),
    ],
)
def test_or_else_by_the_last_step_that_was_logged(step, kind):
    assert diagnose([*said(CORE, step, level="INFO"), *failed_start(frame("forward"), OOM)])["kind"] == kind


@pytest.mark.parametrize(
    ("subject", "general", "special"),
    [
        ("Resolved architecture: MiniMaxM3ForCausalLM", "no_common_block_size", "minimax_m3_block_size"),
        ("model='moonshotai/Kimi-K2.5'", "transformers_mismatch", "transformers_too_new_kimi"),
        ("Device capability 12.0 not supported", "no_attention_backend", "no_attention_backend_sm120"),
        ("device_name=NVIDIA_RTX_PRO_6000_Blackwell", "deepgemm_unsupported", "deepgemm_sm120"),
        ("device_name=NVIDIA_GeForce_RTX_5090", "triton_shared_memory", "triton_shared_memory_sm120"),
    ],
)
def test_a_kind_names_a_model_or_a_card_only_if_the_log_does(subject, general, special):
    log = failed_start(LINES[general])
    assert (diagnose(log)["kind"], diagnose([*said(CORE, subject, level="INFO"), *log])["kind"]) == (general, special)


@pytest.mark.parametrize(("blocks", "sequences"), [(939, 256), (256, 256), (200, 128), (1, 1), (0, None)])
def test_too_few_mamba_blocks_are_cured_by_no_more_sequences_than_blocks(blocks, sequences):
    found = diagnose(failed_start(f"ValueError: max_num_seqs (1024) exceeds available Mamba cache blocks ({blocks})."))
    assert "Lower max-num-seqs" in found["remedy"]
    assert auto_fix_for(found["kind"], found["evidence"]).get("max-num-seqs") == sequences


@pytest.mark.parametrize(
    ("line", "kind", "remedy"),
    [
        ("/usr/bin/ld.bfd: cannot find -lcudart: No such file or directory", "jit_compile_failed", "CUDA toolkit"),
        ("/usr/bin/ld: cannot find -lcuda", "jit_compile_failed", "CUDA toolkit"),
        ("/usr/bin/ld: a.o: undefined reference to `heron'", "jit_compile_failed", "gcc"),
        ("a.cuh:3:10: fatal error: curand_kernel.h: No such file or directory", "jit_compile_failed", "CUDA toolkit"),
        ('a.cu(7): error: identifier "heron" is undefined', "jit_compile_failed", "gcc"),
        ("host_config.h:1:2: error: #error -- unsupported GNU version!", "jit_compile_failed", "gcc"),
        ("ptxas a.ptx, line 9; error   : Feature 'x' not supported on .target 'sm_120'", "jit_compile_failed", "gcc"),
        ("ptxas fatal   : Value 'sm_103a' is not defined for option 'gpu-name'", "jit_compile_failed", "PTXAS_PATH"),
        ("nvcc fatal: Unknown option '--heron'", "jit_compile_failed", "gcc"),
        ("/tmp/cc1.s:40: Error: no such instruction: `heron'", "jit_compile_failed", "gcc"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_100a'", "nvcc_missing_or_mismatched", "12.9"),
        ("ptxas a.ptx, line 9; fatal   : Unsupported .version 9.2", "nvcc_missing_or_mismatched", "12.9"),
        ("/bin/sh: 1: /usr/local/cuda/bin/nvcc: not found", "nvcc_missing_or_mismatched", "CUDA_HOME"),
        ("a.c:1:10: fatal error: Python.h: No such file", "python_headers_or_cc_missing", "headers"),
        ("c++: fatal error: Killed signal terminated program cc1plus", "jit_host_oom", "MAX_JOBS"),
        ("nvcc error   : 'cicc' died due to signal 9 (Kill signal)", "jit_host_oom", "MAX_JOBS"),
        ("a.cpp:9:1: fatal error: error writing to /tmp/a.s: No space left on device", "disk_full", "space"),
    ],
)
@pytest.mark.parametrize("is_captured", [True, False])
def test_a_failed_build_shows_the_tools_own_line(line, kind, remedy, is_captured):
    output = [
        "FAILED: [code=1] a.so",
        "a.cu(3): warning #177-D: variable was declared but never referenced",
        line,
        "ptxas fatal   : Ptx assembly aborted due to errors",
        "collect2: error: ld returned 1 exit status",
        "ninja: build stopped: subcommand failed.",
    ]
    called = [frame("run"), "subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1."]
    chained = ["", "The above exception was the direct cause of the following exception:", "", TRACEBACK]
    wrapped = [*called, *chained, frame("run_ninja"), "RuntimeError: Ninja build failed. Ninja output:", *output]
    found = diagnose(failed_start(*wrapped) if is_captured else [*output, *failed_start(*called)])
    assert (found["kind"], found["evidence"]) == (kind, line)
    assert remedy in found["remedy"]


def test_a_build_that_only_stopped_is_not_blamed_on_memory():
    found = diagnose(failed_start("RuntimeError: Ninja build failed.", "ninja: build stopped: subcommand failed."))
    assert found["kind"] == "jit_compile_failed"


@pytest.mark.parametrize(
    "line",
    [
        "RuntimeError: Cannot find CUDA toolkit. Set CUDA_HOME.",
        "RuntimeError: Assertion error (compiler.hpp:9): NVCC version must be at least 12.9",
        "RuntimeError: Assertion error (compiler.hpp:9): not home_path.empty() and std::filesystem::exists(home_path)",
        "RuntimeError: No supported CUDA architectures found for major versions [12].",
        "RuntimeError: Sparse Attention Indexer CUDA op requires DeepGEMM support in this environment.",
    ],
)
def test_each_library_that_wants_nvcc_is_understood(line):
    found = diagnose(failed_start(line))
    assert (found["kind"], found["evidence"], "12.9" in found["remedy"]) == ("nvcc_missing_or_mismatched", line, True)


@pytest.mark.parametrize(
    ("warning", "error"),
    [
        (
            "Failed to get device capability: RuntimeError('SM 120 requires CUDA >= 12.8').",
            "RuntimeError: FlashInfer requires GPUs with sm75 or higher.",
        ),
        (
            "DeepGEMM kernels are disabled: DeepGEMM's JIT needs nvcc 12.9 or newer, found 12.0.",
            "RuntimeError: DeepGEMM backend is unavailable in the current vLLM environment",
        ),
    ],
)
def test_a_warning_is_the_cause_of_the_error_that_it_leads_to_and_of_no_other(warning, error):
    before = [*said(CORE, warning, level="WARNING"), *said(CORE, "Model loading took 9 GiB", level="INFO")]
    assert diagnose([*before, *failed_start(error)])["evidence"] == warning
    assert diagnose([*before, *failed_start("KeyError: 'x'")])["evidence"] == "KeyError: 'x'"
    assert diagnose([*before, STARTED])["kind"] is None


@pytest.mark.parametrize(
    ("line", "kind", "remedy"),
    [
        ("AssertionError: Failed to get checksums.txt from a/b", "flashinfer_cubin_download", "kernels=required"),
        ("AssertionError: flashinferMetaInfo.h not found", "flashinfer_cubin_download", "kernels=required"),
        ("NotImplementedError: No compiled heron_mm for CUDA device capability: 120.", "no_kernel_image", "this card"),
        (LINES["ptx_unsupported_toolchain"], "ptx_unsupported_toolchain", "595"),
    ],
)
def test_a_first_start_on_blackwell_gets_a_remedy_that_a_pivot_can_follow(line, kind, remedy):
    found = diagnose(failed_start(line))
    assert (found["kind"], remedy in found["remedy"]) == (kind, True)


@needs_data
def test_every_line_that_proves_a_reported_failure_gets_its_kind():
    """Alone, a line shows neither the model, the card nor the phase that its report is named after."""
    general = {
        "minimax_m3_block_size": "no_common_block_size",
        "no_attention_backend_sm120": "no_attention_backend",
        "deepgemm_sm120": "deepgemm_unsupported",
        "triton_shared_memory_sm120": "triton_shared_memory",
        "transformers_too_new_kimi": "transformers_mismatch",
        "runtime_oom_sparse_attention": "gpu_oom",
    }
    proves_less = {"ninja: build stopped: subcommand failed.": "jit_compile_failed", "ExecMainStatus=0": None}
    lines = [
        (proves_less.get(line, general.get(report["kind"], report["kind"])), line)
        for report in json.loads((DATA / "failures.json").read_text())
        if report["lines_prove_failure"]
        for line in report["log_lines"]
    ]
    assert [(diagnose(line)["kind"], line) for _, line in lines] == lines
