---
# Real vLLM and real models: a bare host goes to one model, and from there to the other.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
