---
- name: Give the host its cards
  ansible.builtin.import_playbook: ../rollout/prepare.yml
