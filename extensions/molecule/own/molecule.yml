---
# A folder of weights, adapters and a template, on real vLLM. The tests do the pivots.
scenario:
  test_sequence: [destroy, create, verify, destroy]
