---
description: A small real model for the lab and for trying a new host. Run on the CPU only.
repo: HuggingFaceTB/SmolLM2-135M-Instruct
revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
serve:
  max-model-len: 2048
speculative:
  method: ngram
  num_speculative_tokens: 3
  prompt_lookup_min: 2
  prompt_lookup_max: 4
