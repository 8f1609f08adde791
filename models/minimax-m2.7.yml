---
description: MiniMax-M2.7 in FP8, a 230 GB download, on four cards.
source: vLLM's recipe, less trust-remote-code. The settings for the RTX PRO 6000 follow minimax-m2.5's.
run_by_others_on: H100 and H200 (the recipe). This project has not served it.
repo: MiniMaxAI/MiniMax-M2.7
layout: tp4
serve:
  tool-call-parser: minimax_m2
  reasoning-parser: minimax_m2
  enable-auto-tool-choice: true
hardware:
  rtx-pro-6000:
    serve: {gpu-memory-utilization: 0.95, max-num-seqs: 256}
