---
vllm:
  hosts:
    lab41:
