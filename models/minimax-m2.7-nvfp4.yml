---
description: NVIDIA's NVFP4 checkpoint of MiniMax-M2.7, about 135 GB, for Blackwell only. Two RTX PRO 6000 hold it.
source: vLLM's recipe, less trust-remote-code and a variable that newer engines have dropped. The limit on sequences follows minimax-m2.5's.
run_by_others_on: 2x RTX PRO 6000 (the recipe). This project has not served it.
repo: nvidia/MiniMax-M2.7-NVFP4
layout: tp4
serve:
  tool-call-parser: minimax_m2
  reasoning-parser: minimax_m2
  enable-auto-tool-choice: true
  kv-cache-dtype: fp8
hardware:
  rtx-pro-6000:
    layout: tp2
    serve: {gpu-memory-utilization: 0.95, max-num-batched-tokens: 8192, max-num-seqs: 256}
