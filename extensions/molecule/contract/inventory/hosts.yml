---
vllm:
  hosts:
    lab61:
