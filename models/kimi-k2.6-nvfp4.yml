---
description: NVIDIA's NVFP4 checkpoint of Kimi-K2.6, about 595 GB, for Blackwell only.
source: vLLM's recipe, less a variable that newer engines have dropped. The settings for the RTX PRO 6000 follow kimi-k2.5-nvfp4's.
run_by_others_on: The recipe lists this variant without naming a card. This project has not served it.
repo: nvidia/Kimi-K2.6-NVFP4
layout: tp8
serve:
  trust-remote-code: true  # its tokenizer is the repository's own code
  tool-call-parser: kimi_k2
  reasoning-parser: kimi_k2
  enable-auto-tool-choice: true
  mm-encoder-tp-mode: data
  kv-cache-dtype: fp8
speculative:
  method: eagle3
  model: lightseekorg/kimi-k2.6-eagle3-mla
  num_speculative_tokens: 3
hardware:
  b200: &datacenter
    serve: {attention-config.use_prefill_query_quantization: true}
  b300: *datacenter
  rtx-pro-6000:
    serve: {gpu-memory-utilization: 0.93, max-num-seqs: 128}
