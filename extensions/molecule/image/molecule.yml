---
# Engines from container images, in a registry on the host's own loopback address. The tests do the pivots.
scenario:
  test_sequence: [destroy, create, verify, destroy]
