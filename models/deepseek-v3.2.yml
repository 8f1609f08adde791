---
description: DeepSeek-V3.2 in FP8, a 690 GB download, with its MTP layer for speculative=true. Eight RTX PRO 6000 are too small for its context.
source: vLLM's recipe, less trust-remote-code.
run_by_others_on: H100 and H200 (the recipe). This project has not served it.
repo: deepseek-ai/DeepSeek-V3.2
layout: tp8
serve:
  tokenizer-mode: deepseek_v32
  tool-call-parser: deepseek_v32
  reasoning-parser: deepseek_v3
  enable-auto-tool-choice: true
  enable-flashinfer-autotune: false
speculative:
  method: mtp
  num_speculative_tokens: 3
