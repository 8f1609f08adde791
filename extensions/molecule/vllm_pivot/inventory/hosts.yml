---
vllm:
  hosts:
    lab31:
      vllm_gateway_allow_open: true  # the gateway's scenario has left a key
