---
- name: Take the bare host to a first model
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
  vars:
    model: smollm2-135m
