---
vllm:
  hosts:
    lab31:
