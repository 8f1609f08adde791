---
repo: HuggingFaceTB/SmolLM2-135M-Instruct
layout: tp4
serve:
  hf-overrides: {num_attention_heads: 8, num_key_value_heads: 8}  # its own nine divide by no even TP
speculative: {method: ngram, num_speculative_tokens: 3}
