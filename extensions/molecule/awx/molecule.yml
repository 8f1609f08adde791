---
# Two hosts with the stand-in engine. Every job, the first pivot too, goes through ansible-runner in the tests.
ansible:
  playbooks:
    prepare: ../rollout/prepare.yml
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
