---
vllm:
  hosts:
    lab84:
    lab85:
