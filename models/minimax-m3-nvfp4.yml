---
description: NVIDIA's NVFP4 checkpoint of MiniMax-M3, about 250 GB, text only and for Blackwell only.
source: vLLM's recipe, less trust-remote-code. Its choice of kernels is kept for B200 and B300, which have them. The rest follows minimax-m3.
run_by_others_on: The recipe lists this variant without naming a card. This project has not served it.
repo: nvidia/MiniMax-M3-NVFP4
layout: tp8
serve:
  block-size: 128  # its sparse attention takes no other
  language-model-only: true
  tool-call-parser: minimax_m3
  reasoning-parser: minimax_m3
  enable-auto-tool-choice: true
  max-cudagraph-capture-size: auto
speculative:
  method: eagle3
  model: Inferact/MiniMax-M3-EAGLE3
  num_speculative_tokens: 3
  attention_backend: FLASH_ATTN
hardware:
  b200: &datacenter
    serve:
      kv-cache-dtype: fp8
      attention-config:
        backend: FLASHINFER
        use_trtllm_attention: true
        indexer_kv_dtype: fp8
        minimax_m3_msa_decode_backend: cutlass
    env: {VLLM_FLOAT32_MATMUL_PRECISION: high, VLLM_FLASHINFER_ALLREDUCE_BACKEND: trtllm}
  b300: *datacenter
  rtx-pro-6000:
    serve: {max-model-len: 131072}
