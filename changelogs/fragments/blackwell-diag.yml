---
minor_changes:
  - >-
    A start of a hybrid model that has fewer Mamba cache blocks than sequences is named ``mamba_cache_too_small``, and is tried once
    more with a lower ``max-num-seqs`` if that is unset.
  - >-
    diagnose - knows a failed card, a kernel's fault, a crash of compiled code, a lack of host RAM, and what DeepGEMM, FlashInfer and
    MiniMax-M3's kernels say of a missing or old nvcc.
  - >-
    vllm_bench - a prompts file, the load client's result and the number of points have limits, which the manual states.
breaking_changes:
  - >-
    diagnose - a kind names a phase, a model or a card only if the log shows it. If you test ``kind``, add the general names.
    ``runtime_oom_sparse_attention`` is otherwise ``runtime_oom``, ``profiling_oom``, ``cuda_graph_oom``, ``warmup_oom``,
    ``device_init_oom`` or ``gpu_oom``. ``jit_host_oom`` is otherwise ``jit_compile_failed``, ``minimax_m3_block_size`` is
    ``no_common_block_size``, ``transformers_too_new_kimi`` is ``transformers_mismatch`` and ``deepgemm_sm120`` is
    ``deepgemm_unsupported``. The two other kinds that end in ``_sm120`` lose that ending.
bugfixes:
  - >-
    diagnose - the evidence is the compiler's or linker's own line, or a worker's death, and no longer the error that follows from it.
    A log in which the engine died is never healthy.
  - >-
    diagnose - the remedy for kernels that FlashInfer could not download no longer edits the engine, which failed the next pivot.
  - >-
    vllm_bench - under speculation, a draft's luck with a few random prompts no longer fails an unchanged release or hides a slower one.
  - >-
    vllm_bench - a load client that fails before it sends any load is run again.
  - >-
    vllm_smoke - ``drift`` no longer fails a healthy release whose drafter spoils the scores of short prompts, as on vLLM before 0.29.
