---
description: MiniMax-M3 in MXFP8, a 444 GB download, text only. It needs vLLM 0.24. On B300, layout=tp4 and layout=tp8-ep also work.
source: vLLM's recipe, and InferenceX's scripts for B300. The context on smaller cards is this project's choice, from the fit.
run_by_others_on: B300 at TP8, TP4 and TP8 with expert parallel (InferenceX). H200, B200 and GB200 (the recipe). This project has not served it.
repo: MiniMaxAI/MiniMax-M3-MXFP8
layout: tp8
serve:
  block-size: 128  # its sparse attention takes no other
  language-model-only: true
  tool-call-parser: minimax_m3
  reasoning-parser: minimax_m3
  enable-auto-tool-choice: true
  max-cudagraph-capture-size: auto
speculative:
  method: eagle3
  model: Inferact/MiniMax-M3-EAGLE3
  num_speculative_tokens: 3
  attention_backend: FLASH_ATTN  # the draft has a KV head for each head, which FlashInfer cannot page by 128
hardware:
  b200: &datacenter
    env: {VLLM_FLOAT32_MATMUL_PRECISION: high}
  b300: *datacenter
  rtx-pro-6000: &small
    serve: {max-model-len: 131072}
  h100: *small
