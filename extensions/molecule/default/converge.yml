---
- name: Pivot to the other
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
  vars:
    model: smollm2-135m
