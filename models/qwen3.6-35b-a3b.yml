---
description: Qwen3.6-35B-A3B in BF16, a 72 GB download, which one card holds.
source: vLLM's recipe, less trust-remote-code. The limit on sequences is from the fit.
run_by_others_on: H100, H200, and RTX PRO 6000 with 8 sequences (the recipe). This project has not served it.
repo: Qwen/Qwen3.6-35B-A3B
serve:
  tool-call-parser: qwen3_coder
  reasoning-parser: qwen3
  enable-auto-tool-choice: true
  max-num-seqs: 256  # each sequence takes a block of the cache for its recurrent state
speculative:
  method: mtp
  num_speculative_tokens: 3
  moe_backend: triton
