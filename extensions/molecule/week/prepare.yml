---
- name: Give the hosts their cards
  ansible.builtin.import_playbook: ../rollout/prepare.yml
