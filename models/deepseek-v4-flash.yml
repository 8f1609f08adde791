---
description: DeepSeek-V4-Flash as released on 31 July, a 167 GB download in FP4 and FP8, with its DSpark head for speculative=true.
source: vLLM's recipe, less trust-remote-code, and with the FP4 indexer as newer engines name it.
run_by_others_on: H200, B200 and B300, and 8x RTX PRO 6000 without speculation (the recipe). This project has not served it.
repo: deepseek-ai/DeepSeek-V4-Flash-0731
layout: tp8-ep
serve:
  block-size: 256
  kv-cache-dtype: fp8
  tokenizer-mode: deepseek_v4
  tool-call-parser: deepseek_v4
  reasoning-parser: deepseek_v4
  enable-auto-tool-choice: true
speculative:
  method: dspark
  num_speculative_tokens: 7
  draft_sample_method: probabilistic
hardware:
  b200: &datacenter
    serve: {moe-backend: deep_gemm_mega_moe, attention-config.indexer_kv_dtype: mxfp4}
  b300: *datacenter
