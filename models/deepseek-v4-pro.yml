---
description: The first release of DeepSeek-V4-Pro, an 865 GB download in FP4 and FP8. Eight RTX PRO 6000 are too small for it.
source: The variant fp8 of vLLM's recipe, less trust-remote-code, and with the FP4 indexer as newer engines name it.
run_by_others_on: H200, B200 and B300 (the recipe). This project has not served it.
repo: deepseek-ai/DeepSeek-V4-Pro
layout: tp8-ep
serve:
  block-size: 256
  kv-cache-dtype: fp8
  tokenizer-mode: deepseek_v4
  tool-call-parser: deepseek_v4
  reasoning-parser: deepseek_v4
  enable-auto-tool-choice: true
  compilation-config: {cudagraph_mode: FULL_AND_PIECEWISE, custom_ops: [all]}
speculative:
  method: mtp
  num_speculative_tokens: 2
hardware:
  b200: &datacenter
    serve: {moe-backend: deep_gemm_mega_moe, attention-config.indexer_kv_dtype: mxfp4}
  b300: *datacenter
