---
# The demo's host. `make demo` starts it.
vllm:
  hosts:
    lab1:
