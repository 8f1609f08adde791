---
description: A small real model for the lab and for trying a new host. Run on the CPU only.
repo: HuggingFaceTB/SmolLM2-135M-Instruct
serve:
  max-model-len: 2048
speculative:
  method: ngram
  num_speculative_tokens: 3
  prompt_lookup_min: 2
  prompt_lookup_max: 4
