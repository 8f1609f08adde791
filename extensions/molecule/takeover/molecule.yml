---
# One host with a hand-written unit on the gateway's port, and later a hand-edited engine.
# The engine and nvidia-smi are stand-ins.
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
