---
# Several scripted services behind real HAProxy. The tests do the pivots, so there is nothing to converge.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
