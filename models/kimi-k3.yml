---
description: Kimi-K3 in MXFP4, a 1,561 GB download. Of single hosts, only eight B300 hold it. It needs vLLM 0.27.1.
source: vLLM's recipe for Blackwell, less the Rust frontend, which cannot limit where media is fetched from.
run_by_others_on: H200, B200 and B300 (the recipe). This project has not served it.
repo: moonshotai/Kimi-K3
layout: tp8
serve:
  trust-remote-code: true  # its tokenizer is the repository's own code
  tokenizer-mode: kimi_k3
  tool-call-parser: kimi_k3
  reasoning-parser: kimi_k3
  enable-auto-tool-choice: true
  gpu-memory-utilization: 0.95
speculative:
  method: dspark
  model: RedHatAI/Kimi-K3-speculator.dspark
  num_speculative_tokens: 8
  draft_sample_method: probabilistic
  rejection_sample_method: block
hardware:
  b200: &datacenter
    serve:
      load-format: fastsafetensors
      kv-cache-dtype: fp8
      enable-prefix-caching: true
      enable-flashinfer-autotune: false
      attention-config: {use_prefill_query_quantization: true, mla_prefill_backend: flashinfer}
    env: {VLLM_ALLREDUCE_USE_FLASHINFER: 1, VLLM_ENGINE_READY_TIMEOUT_S: 3600}
  b300: *datacenter
