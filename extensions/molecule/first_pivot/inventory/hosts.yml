---
vllm:
  hosts:
    lab39:
