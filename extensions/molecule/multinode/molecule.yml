---
# Real vLLM with TP3 across three hosts. Too long for `make test`.
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
