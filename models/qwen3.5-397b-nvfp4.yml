---
description: NVIDIA's NVFP4 checkpoint of Qwen3.5-397B-A17B, about 250 GB, for Blackwell only.
source: vLLM's recipe, less trust-remote-code and the variables that newer engines have dropped. The limit on sequences is from the fit.
run_by_others_on: GB200 (the recipe). This project has not served it.
repo: nvidia/Qwen3.5-397B-A17B-NVFP4
serve:
  tool-call-parser: qwen3_coder
  reasoning-parser: qwen3
  enable-auto-tool-choice: true
  max-num-seqs: 256  # each sequence takes a block of the cache for its recurrent state
  kv-cache-dtype: fp8
  mm-encoder-tp-mode: data
env:
  VLLM_USE_DEEP_GEMM: 0
speculative:
  method: mtp
  num_speculative_tokens: 3
