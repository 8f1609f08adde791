---
# docs/first-pivot.md, followed as a new user would. Its test does the pivot, so there is nothing to converge.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
