---
description: SmolLM2 in less than half a card, so that two releases fit on one.
repo: HuggingFaceTB/SmolLM2-135M-Instruct
layout: tp1
serve:
  max-model-len: 2048
  gpu-memory-utilization: 0.35
bench:
  # The tests move between releases with and without CUDA graphs.
  on_regression: warn
speculative:
  method: ngram
  num_speculative_tokens: 3
  prompt_lookup_min: 2
  prompt_lookup_max: 4
