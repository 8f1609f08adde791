---
# Three hosts with real systemd, sshd and HAProxy. The engine and nvidia-smi are stand-ins, to inject faults.
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
