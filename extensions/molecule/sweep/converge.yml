---
- name: Take the host to the model that the sweep must put back
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
  vars:
    model: smollm2-135m
