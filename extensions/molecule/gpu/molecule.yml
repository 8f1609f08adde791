---
# Real vLLM on a real card, on the host that GPU_HOST names. docs/gpu.md explains it. Not part of `make test`.
ansible:
  playbooks:
    create: guard.yml
    destroy: destroy.yml
scenario:
  test_sequence: [destroy, converge, verify, destroy]
