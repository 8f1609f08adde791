---
# converge.yml is the role's documented example. `make roles` runs the roles' scenarios in turn on one host.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, side_effect, verify, destroy]
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/../shared/vars/standin.yml
        - --limit=lab31,localhost  # the sweep takes the only host that serves
