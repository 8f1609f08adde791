---
description: GLM-5.1 in FP8, a 756 GB download, with its MTP layer for speculative=true. Eight RTX PRO 6000 are too small for it.
source: vLLM's recipe, less trust-remote-code.
run_by_others_on: H200 (the recipe). This project has not served it.
repo: zai-org/GLM-5.1-FP8
layout: tp8
serve:
  chat-template-content-format: string
  tool-call-parser: glm47
  reasoning-parser: glm45
  enable-auto-tool-choice: true
speculative:
  method: mtp
  num_speculative_tokens: 3
