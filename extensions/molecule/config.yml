---
prerun: false
ansible:
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/playbooks/collections
  cfg:
    defaults:
      callback_result_format: yaml
      display_ok_hosts: false
      display_skipped_hosts: false
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
verifier:
  name: testinfra
  options:
    v: true
    durations: "5"
