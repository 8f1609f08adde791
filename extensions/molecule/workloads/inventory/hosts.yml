---
vllm:
  hosts:
    lab16:
