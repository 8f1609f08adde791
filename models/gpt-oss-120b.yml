---
description: >-
  OpenAI's gpt-oss-120b in MXFP4, a 65 GB download, on one card.
  vLLM fetches its vocabulary from OpenAI, unless TIKTOKEN_ENCODINGS_BASE names a folder with it.
source: vLLM's recipe, less a variable that newer engines have dropped.
run_by_others_on: H100, H200 and B200 (the recipe). This project has not served it.
repo: openai/gpt-oss-120b
layout: tp1
serve:
  tool-call-parser: openai
  enable-auto-tool-choice: true
speculative:
  method: eagle3
  model: nvidia/gpt-oss-120b-Eagle3-v3
  num_speculative_tokens: 7
  draft_tensor_parallel_size: 1
