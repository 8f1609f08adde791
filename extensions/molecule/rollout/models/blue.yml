---
repo: HuggingFaceTB/SmolLM2-135M-Instruct
revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
layout: tp4
serve:
  hf-overrides: {num_attention_heads: 8, num_key_value_heads: 8}  # its own nine divide by no even TP
