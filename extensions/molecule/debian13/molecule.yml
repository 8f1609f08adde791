---
# A whole pivot on a second system, with its own Python, systemd and HAProxy. The engine and nvidia-smi are stand-ins.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
