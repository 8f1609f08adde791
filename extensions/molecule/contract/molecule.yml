---
# Runs tests/simulation/contract.py on real systemd and HAProxy, so that the simulated ones cannot drift from them.
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
