---
# Three hosts that join, serve in and leave a group. The engine and nvidia-smi are stand-ins, to inject faults.
ansible:
  playbooks:
    prepare: ../rollout/prepare.yml
    converge: ../rollout/converge.yml
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
