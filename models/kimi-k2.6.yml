---
description: Kimi-K2.6 in INT4, a 595 GB download. It has no MTP layer.
source: vLLM's recipe, where speculation is on by default. The settings for the RTX PRO 6000 follow kimi-k2.5's.
run_by_others_on: H200 and B300 (the recipe). This project has not served it.
repo: moonshotai/Kimi-K2.6
layout: tp8
serve:
  trust-remote-code: true  # its tokenizer is the repository's own code
  tool-call-parser: kimi_k2
  reasoning-parser: kimi_k2
  enable-auto-tool-choice: true
  mm-encoder-tp-mode: data
speculative:
  method: eagle3
  model: lightseekorg/kimi-k2.6-eagle3-mla
  num_speculative_tokens: 3
hardware:
  b200: &datacenter
    serve: {attention-config.use_prefill_query_quantization: true}
  b300: *datacenter
  rtx-pro-6000:
    serve: {max-model-len: 131072, gpu-memory-utilization: 0.93, max-num-seqs: 128}
