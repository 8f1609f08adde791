---
description: NVIDIA's NVFP4 checkpoint of GLM-5, about 440 GB, for Blackwell only. On RTX PRO 6000 it needs vLLM 0.24.
source: vLLM's recipe, less trust-remote-code and a variable that newer engines have dropped.
run_by_others_on: >-
  The recipe lists this variant without naming a card. A community NVFP4 checkpoint of GLM-5.1 ran on 8x RTX PRO 6000,
  on a patched vLLM (the rtx6kpro field notes). This project has not served it.
repo: nvidia/GLM-5-NVFP4
layout: tp8
serve:
  chat-template-content-format: string
  tool-call-parser: glm47
  reasoning-parser: glm45
  enable-auto-tool-choice: true
  kv-cache-dtype: fp8
speculative:
  method: mtp
  num_speculative_tokens: 3
