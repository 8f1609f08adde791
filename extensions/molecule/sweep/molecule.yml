---
# One host with real vLLM, swept with and without ngram speculation. Too long for `make test`.
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
