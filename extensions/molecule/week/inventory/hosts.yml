---
vllm:
  hosts:
    lab81:
    lab82:
    lab83:
