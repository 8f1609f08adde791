"""Failures of the driver, the cards, the kernels and the tools that compile them."""

from __future__ import annotations

from .rule import Rule

SM120 = r"RTX[ _]PRO[ _]\d000|RTX[ _]50\d0|GB10|(capability|[Dd]evice|GPU)\W{1,4}(sm_?12[01]|12\.[01])\b"
BUILD_FAILED = (
    r"Ninja build failed|ninja: build stopped|Error building extension|(NVCC|JIT) compilation failed"
    r"|CalledProcessError: Command .{0,200}(ninja|gcc|nvcc|ptxas|/cc|c\+\+)"
)
NO_TARGET = r"FlashInfer requires GPUs with sm75|No supported CUDA architectures found"
NO_DEEPGEMM = r"DeepGEMM (backend )?is (unavailable|not available)|requires DeepGEMM"
NO_CUBINS = (
    r"Failed to get checksums\.txt|AssertionError: \S+\.h not found"
    r"|Failed to (load cubin|download cubins|download DSL FMHA)"
)
TOOLKIT = (
    "Install NVIDIA's CUDA toolkit of torch's CUDA version, which for Blackwell is 12.9 or newer,"
    " and set CUDA_HOME in the profile's env."
)
PREBUILT = (
    "FlashInfer could not download its kernels, and the service gets no proxy."
    " Pivot with vllm_engine_kernels=required, or set FLASHINFER_CUBINS_REPOSITORY to a mirror in the profile's env."
)

KERNEL_RULES = (
    # The driver and the cards
    Rule(
        "driver_library_mismatch",
        r"Driver/library version mismatch",
        "The driver was upgraded under a running kernel. Reboot the host.",
    ),
    Rule(
        "cuda_compat_mismatch",
        r"unsupported display driver / cuda driver combination|forward compatibility was attempted",
        "The libcuda that was loaded is not the driver's."
        " Take cuda-compat off LD_LIBRARY_PATH, or reboot if the driver was upgraded.",
    ),
    Rule(
        "no_usable_gpu",
        r"No CUDA GPUs are available|no CUDA-capable device is detected|Found no NVIDIA driver"
        r"|Failed to infer device type|CUDA driver initialization failed|device\(s\) is/are busy or unavailable",
        "CUDA cannot open the cards. Check that nvidia-smi works, and that the nvidia-uvm module is loaded.",
        survivable=True,
    ),
    Rule(
        "driver_too_old",
        r"NVIDIA driver on your system is too old|CUDA driver version is insufficient",
        "Upgrade the driver. CUDA 13 needs branch 580, and vLLM's default wheel needs 595 on an RTX PRO 6000.",
    ),
    Rule(
        "fabric_manager_802",
        r"Error 802: system not yet initialized",
        "Install and start nvidia-fabricmanager, and nvlsm on B200 and B300.",
    ),
    Rule(
        "gpu_fault",
        r"uncorrectable (ECC|NVLink) error|fallen off the bus|GPU is lost|GPU requires reset"
        r"|NVRM: Xid \S+ (48|74|79|95|119|120),",
        "The card has failed. Read its Xid in `journalctl -k`, and reset it or reboot the host.",
    ),
    Rule(
        "ptx_unsupported_toolchain",
        r"PTX was compiled with an unsupported toolchain|CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        "The wheel's CUDA is newer than the driver's. Upgrade the driver, to branch 595 for CUDA 13.2,"
        " or put NVIDIA's cuda-compat on LD_LIBRARY_PATH in the profile's env.",
    ),
    # The engine's build
    Rule(
        "no_kernel_image",
        r"no kernel image is available|is not compatible with the current PyTorch installation"
        r"|No compiled \w+ (kernel )?for",
        "Use an engine built for this card. Blackwell needs CUDA 12.8 or newer.",
    ),
    Rule(
        "cuda_variant_mismatch",
        r"ImportError: libcudart\.so\.\d+",
        "vLLM and torch were built for different CUDA versions. Set vllm_engine_variant.",
    ),
    Rule(
        "system_library_too_old",
        r"version `(GLIBC|GLIBCXX|CXXABI)_[\d.]+' not found",
        "The engine was built for a newer system than this host's. Upgrade the host, or use an older engine.",
        survivable=True,
    ),
    Rule(
        "library_missing",
        r"\.so[\d.]*: cannot open shared object file|^ModuleNotFoundError: No module named",
        "Install the library on the host, or add the Python package to the engine with vllm_engine_pins.",
        survivable=True,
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
        "This engine has no attention kernel for this model on cards of capability 12. Use a newer engine.",
        about=SM120,
    ),
    Rule(
        "no_attention_backend",
        r"No valid attention backend found|Selected backend \S+ is not valid for this configuration",
        "The error gives each backend's reason. Leave attention-backend and kv-cache-dtype unset,"
        " or use a newer engine.",
    ),
    Rule(
        "deepgemm_sm120",
        r"deepgemm.*Unknown (SF transformation|recipe)",
        "Set VLLM_USE_DEEP_GEMM=0 in the profile's env, or use another engine.",
        about=SM120,
    ),
    Rule(
        "deepgemm_unsupported",
        r"deep_?gemm.*(Unknown SF transformation|Unknown recipe|Unsupported architecture)",
        "DeepGEMM has no kernel for these weights on this card."
        " Set VLLM_USE_DEEP_GEMM=0 in the profile's env, or use another engine.",
    ),
    Rule(
        "triton_shared_memory_sm120",
        r"out of resource: shared memory",
        "A kernel needs more on-chip memory than this card has. Leave kv-cache-dtype at a 16-bit type.",
        about=SM120,
        survivable=True,
    ),
    Rule(
        "triton_shared_memory",
        r"out of resource: shared memory",
        "A kernel needs more on-chip memory than this card has. Try another attention-backend or kv-cache-dtype.",
        survivable=True,
    ),
    # Compiling at run time
    Rule(
        "ninja_not_on_path",
        r"No such file or directory: 'ninja'",
        "Install ninja, and keep the engine's bin folder in any PATH that you set.",
    ),
    Rule(
        "nvcc_missing_or_mismatched",
        r"SM 12[\d.x+]* requires CUDA >=",
        TOOLKIT,
        leads_to=NO_TARGET,
        survivable=True,
    ),
    Rule(
        "nvcc_missing_or_mismatched",
        r"DeepGEMM kernels are disabled: .*nvcc",
        TOOLKIT,
        leads_to=NO_DEEPGEMM,
        survivable=True,
    ),
    Rule(
        "nvcc_missing_or_mismatched",
        r"Could not find nvcc|nvcc: (command )?not found|nvcc: No such file|No such file or directory: '\S*nvcc'"
        r"|Cannot find CUDA toolkit|CUDA_HOME environment variable is not set|cuda_home is not None"
        r"|home_path\.empty|is_executable\(nvcc|NVCC compiler is not executable|NVCC version (must|should) be"
        r"|major > 12 or|Unsupported gpu architecture|ptxas.*Unsupported \.version"
        r"|cuobjdump: (command )?not found|jit/kernel_runtime\.hpp:\d+\): exit_code == 0"
        r"|CUDA compiler and CUDA toolkit headers are incompatible",
        TOOLKIT,
        survivable=True,
    ),
    Rule(
        "python_headers_or_cc_missing",
        r"Python\.h: No such file|Failed to find C compiler|cannot execute .cc1(plus)?.|\b(gcc|[cg]\+\+): not found",
        "Install gcc, g++ and the headers of the engine's Python.",
    ),
    Rule(
        "jit_compile_failed",
        r"cannot find -l(cu|nv)\w+|fatal error: (cu|nv|crt/)[\w/.]+: No such file",
        "The CUDA toolkit lacks this file, as one that came from wheels or in parts does."
        " Install NVIDIA's whole CUDA toolkit, and set CUDA_HOME in the profile's env.",
    ),
    Rule(
        "jit_compile_failed",
        r"is not defined for option 'gpu-name'",
        "This ptxas is older than the card."
        " Set TRITON_PTXAS_PATH in the profile's env to that of a newer CUDA toolkit, or use a newer engine.",
    ),
    Rule(
        "jit_compile_failed",
        r"\.(cu|cuh|c|cc|cpp|h|hpp|inl|s)(\(\d+\)|:\d+|:\d+:\d+): (fatal |catastrophic )?[Ee]rror\b"
        r"|\b(nvcc|ptxas|nvlink|fatbinary) (\S+, line \d+; )?(fatal|error) *: (?!Ptx assembly aborted)"
        r"|\b(cc1|cc1plus|gcc|[cg]\+\+|as): (fatal error|error|unrecognized option)"
        r"|\bld(\.\w+)?: (cannot|error|final link)|undefined reference to",
        "A kernel did not compile. Check that the CUDA toolkit is of torch's CUDA version and supports this gcc,"
        " or try another engine.",
    ),
    Rule(
        "jit_compile_failed",
        BUILD_FAILED,
        "A kernel did not compile, and the log lacks the compiler's own line. Check the CUDA toolkit and gcc.",
        vague=True,
    ),
    Rule(
        "nvcc_missing_or_mismatched",
        f"{NO_TARGET}|{NO_DEEPGEMM}",
        f"Either nvcc is missing or too old, or these kernels do not support the card. {TOOLKIT}",
        vague=True,
    ),
    Rule("flashinfer_cubin_download", NO_CUBINS, PREBUILT, survivable=True),
    Rule(
        "flashinfer_cubin_download",
        r"Failed to connect to NVIDIA artifactory|FlashInfer's precompiled kernels are missing",
        PREBUILT,
        survivable=True,
    ),
    # Faults at run time
    Rule(
        "cuda_kernel_fault",
        r"illegal memory access|illegal instruction was encountered|misaligned address|device-side assert triggered"
        r"|unspecified launch failure|CUDA_ERROR_ILLEGAL_ADDRESS",
        "A kernel went wrong, which is most often a bug of this build. Try another engine, or speculative=false."
        " If it stays with one card, look for an Xid in `journalctl -k`.",
        vague=True,
    ),
    Rule(
        "native_crash",
        r"Segmentation fault|Segfault encountered|Fatal Python error|Illegal instruction|Bus error",
        "Compiled code crashed. The frames after this line name the library. Try another engine.",
        vague=True,
    ),
    Rule(
        "nccl_error",
        r"NCCL error",
        "Set NCCL_DEBUG=WARN in the profile's env, and NCCL will log its reason at the next start.",
        vague=True,
    ),
    Rule(
        "worker_timeout",
        r"RPC call to \w+ timed out|Watchdog caught collective operation timeout",
        "A worker stopped answering. Look in `journalctl -k` for an Xid, and try another engine if it recurs.",
        vague=True,
    ),
)
