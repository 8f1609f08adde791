---
description: NVIDIA's NVFP4 checkpoint of GLM-5.2, about 465 GB, for Blackwell only.
source: vLLM's recipe. The context on the RTX PRO 6000 is this project's choice, from the fit.
run_by_others_on: The recipe lists this variant without naming a card. This project has not served it.
repo: nvidia/GLM-5.2-NVFP4
layout: tp8
serve:
  kv-cache-dtype: fp8
  tool-call-parser: glm47
  reasoning-parser: glm45
  enable-auto-tool-choice: true
speculative:
  method: mtp
  num_speculative_tokens: 5
hardware:
  rtx-pro-6000:
    serve: {max-model-len: 262144}
