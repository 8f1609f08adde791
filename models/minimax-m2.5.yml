---
description: MiniMax-M2.5 in FP8, a 230 GB download, on four cards. Its config declares MTP, whose weights were never published.
source: The parsers, the graph mode and TP4 are from vLLM's recipe. The settings for the RTX PRO 6000 are from operators' reports.
run_by_others_on: 4x RTX PRO 6000 (the rtx6kpro field notes). This project has not served it.
repo: MiniMaxAI/MiniMax-M2.5
layout: tp4
serve:
  max-model-len: 131072
  tool-call-parser: minimax_m2
  reasoning-parser: minimax_m2
  enable-auto-tool-choice: true
  compilation-config: {cudagraph_mode: PIECEWISE}  # MiniMax's guide gives it as the cure for illegal memory accesses
hardware:
  rtx-pro-6000:
    layout: tp4
    # With more sequences, sampler warm-up over the 200K vocabulary runs out of memory at this utilization.
    serve: {gpu-memory-utilization: 0.95, max-num-seqs: 256}
