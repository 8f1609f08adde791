---
description: Kimi-K2.5 in INT4, a 595 GB download. It has no MTP layer.
source: vLLM's recipe, where speculation is on by default. For the RTX PRO 6000, the utilization is from operators' reports and the rest from the fit.
run_by_others_on: H200 and GB200 (the recipe). 8x RTX PRO 6000, on a patched vLLM (the rtx6kpro field notes). This project has not served it.
repo: moonshotai/Kimi-K2.5
layout: tp8
serve:
  trust-remote-code: true  # its tokenizer is the repository's own code
  tool-call-parser: kimi_k2
  reasoning-parser: kimi_k2
  enable-auto-tool-choice: true
  mm-encoder-tp-mode: data
speculative:
  method: eagle3
  model: lightseekorg/kimi-k2.5-eagle3-mla
  num_speculative_tokens: 3
hardware:
  rtx-pro-6000:
    # An FP8 cache would hold the whole context, but has crashed the MLA kernel on these cards.
    serve: {max-model-len: 131072, gpu-memory-utilization: 0.93, max-num-seqs: 128}
