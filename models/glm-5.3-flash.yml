---
description: GLM-5.3-Flash in FP8, about 330 GB. It takes images and video, and most of its layers are recurrent.
source: vLLM's recipe, with the Python frontend. The layout is its guide's for Blackwell.
run_by_others_on: H100, B200 and GB200 (the recipe). This project has not served it.
repo: zai-org/GLM-5.3-Flash
layout: tp4
serve:
  tool-call-parser: glm47
  reasoning-parser: glm47
  enable-auto-tool-choice: true
env:
  VLLM_ENGINE_READY_TIMEOUT_S: 3600
speculative:
  method: mtp
  num_speculative_tokens: 5
hardware:
  b200: &datacenter
    serve: {kv-cache-dtype: fp8}
  b300: *datacenter
  rtx-pro-6000:
    layout: tp8
    serve: {kv-cache-dtype: fp8}
  h100:
    layout: tp8
