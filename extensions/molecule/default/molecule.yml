---
# Real vLLM and real models: a bare host goes to one model. A test takes it to the other, and back.
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
