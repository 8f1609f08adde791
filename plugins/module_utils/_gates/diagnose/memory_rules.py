"""Failures for want of memory. The remedies of two phases can be opposites, so each phase has a kind of its own."""

from __future__ import annotations

from .rule import Phase, Rule

OUT_OF_MEMORY = (
    r"OutOfMemoryError|CUDA out of memory|(CUDA|Cuda)(\]:| [Ee]rror| failure).{0,80}out of memory"
    r"|CUDA_ERROR_OUT_OF_MEMORY|CUBLAS_STATUS_ALLOC_FAILED"
)
FEWER_SEQUENCES = "Lower max-num-seqs, to 256 for a start, or lower gpu-memory-utilization."
MORE_GPUS = "Use a layout with more GPUs, or a smaller quantization."

MEMORY_RULES = (
    Rule(
        "jit_host_oom",
        r"Killed signal terminated program|(cicc|ptxas|cc1plus|cudafe\+\+)'? died due to signal 9"
        r"|virtual memory exhausted|cc1plus: out of memory|LLVM ERROR: out of memory|FAILED: \[code=137\]",
        "The host's RAM ran out while kernels were compiled. Lower MAX_JOBS in the profile's env.",
    ),
    Rule(
        "host_oom",
        r"[Oo]ut of memory: Killed process|killed by the OOM killer|result 'oom-kill'|node running low on memory"
        r"|DefaultCPUAllocator: can't allocate|Cannot allocate memory|^MemoryError|std::bad_alloc",
        "The host's RAM ran out, and not the card's. Free some, or lower what the profile offloads to it.",
    ),
    Rule(
        "sampler_warmup_oom",
        r"out of memory occurred when warming up sampler",
        FEWER_SEQUENCES,
        auto_fix={"max-num-seqs": 256},
    ),
    Rule(
        "mamba_cache_too_small",
        r"exceeds available Mamba cache blocks",
        "A hybrid model needs a cache block for each sequence."
        " Lower max-num-seqs to the number of blocks or fewer, or raise gpu-memory-utilization.",
        auto_fix={"max-num-seqs": 256},
        ceiling=r"cache blocks \((\d{1,9})\)",
    ),
    Rule(
        "kv_cache_too_small",
        r"To serve at least one request|No available memory for the cache blocks"
        r"|larger than the maximum number of tokens that can be stored in KV cache",
        "Lower max-model-len, raise gpu-memory-utilization, or use a layout with more GPUs.",
    ),
    Rule(
        "free_memory_below_utilization",
        r"on startup is less than desired GPU memory utilization",
        "Something else holds GPU memory. Stop it, or lower gpu-memory-utilization.",
    ),
    Rule(
        "memory_profiling_disturbed",
        r"Error in memory profiling",
        "Another process freed GPU memory while the engine measured it. Pivot again when the cards are quiet.",
    ),
    Rule("weights_do_not_fit", r"Failed to load model - not enough GPU memory", MORE_GPUS),
    Rule("device_init_oom", OUT_OF_MEMORY, "Something else fills the card. Find it with nvidia-smi.", Phase.DEVICE),
    Rule("weights_do_not_fit", OUT_OF_MEMORY, MORE_GPUS, Phase.WEIGHTS),
    Rule(
        "profiling_oom",
        OUT_OF_MEMORY,
        "The largest batch does not fit beside the weights, whatever gpu-memory-utilization is."
        " Lower max-num-batched-tokens or limit-mm-per-prompt, or use a layout with more GPUs.",
        Phase.PROFILING,
    ),
    Rule(
        "kv_cache_does_not_fit",
        OUT_OF_MEMORY,
        "Lower kv-cache-memory-bytes or num-gpu-blocks-override if one is set, and else gpu-memory-utilization.",
        Phase.KV_CACHE,
    ),
    Rule(
        "cuda_graph_oom",
        OUT_OF_MEMORY,
        "Lower max-cudagraph-capture-size, max-num-seqs or gpu-memory-utilization.",
        Phase.GRAPHS,
    ),
    Rule("sampler_warmup_oom", OUT_OF_MEMORY, FEWER_SEQUENCES, Phase.SAMPLER, auto_fix={"max-num-seqs": 256}),
    Rule(
        "warmup_oom",
        OUT_OF_MEMORY,
        "The KV cache left too little for the warm-up. Lower gpu-memory-utilization or max-num-batched-tokens.",
        Phase.WARM_UP,
    ),
    Rule(
        "runtime_oom_sparse_attention",
        OUT_OF_MEMORY,
        "Sparse attention needed memory that profiling did not count."
        " Lower max-num-batched-tokens or gpu-memory-utilization.",
        Phase.SERVING,
        within=r"sparse_attn|sparse_attention|mla_sparse|sparse_mla|indexer|mqa_logits",
    ),
    Rule(
        "runtime_oom",
        OUT_OF_MEMORY,
        "A batch needed memory that profiling did not count. Lower gpu-memory-utilization or max-num-batched-tokens.",
        Phase.SERVING,
    ),
    Rule(
        "gpu_oom",
        OUT_OF_MEMORY,
        "The log does not show in which phase the card's memory ran out. Diagnose the whole log, from the start.",
        vague=True,
    ),
    Rule(
        "dev_shm_too_small",
        r"Error while creating shared memory segment|Insufficient space in /dev/shm",
        "Enlarge /dev/shm.",
    ),
)
