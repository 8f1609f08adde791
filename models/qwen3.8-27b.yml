---
description: Qwen3.8-27B in BF16, a 56 GB download, which one card holds.
source: vLLM's recipe. The limit on sequences is from the fit.
run_by_others_on: GB300 (the recipe). This project has not served it.
repo: Qwen/Qwen3.8-27B
serve:
  tool-call-parser: qwen3_coder
  reasoning-parser: qwen3
  enable-auto-tool-choice: true
  max-num-seqs: 256  # each sequence takes a block of the cache for its recurrent state
speculative:
  method: mtp
  num_speculative_tokens: 3
