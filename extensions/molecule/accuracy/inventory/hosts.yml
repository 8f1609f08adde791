---
vllm:
  hosts:
    lab14:
