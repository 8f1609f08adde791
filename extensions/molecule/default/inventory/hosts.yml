---
vllm:
  hosts:
    lab11:
