---
description: GLM-5.3 in FP8, a 756 GB download, with a context of a million tokens. Eight RTX PRO 6000 are too small for it.
source: vLLM's recipe.
run_by_others_on: B300 (the recipe). This project has not served it.
repo: zai-org/GLM-5.3
layout: tp8
serve:
  kv-cache-dtype: fp8
  tool-call-parser: glm47
  reasoning-parser: glm45
  enable-auto-tool-choice: true
speculative:
  method: mtp
  num_speculative_tokens: 5
