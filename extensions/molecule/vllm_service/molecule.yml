---
# converge.yml is the role's documented example. `make roles` runs the roles' scenarios in turn on one host.
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/../shared/vars/standin.yml
