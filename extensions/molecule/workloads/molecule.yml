---
# Each workload on real vLLM. The tests do the pivots, so there is nothing to converge.
scenario:
  test_sequence: [destroy, create, verify, destroy]
