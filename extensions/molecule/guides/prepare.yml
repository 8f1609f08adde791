---
- name: Give the hosts their cards, and a hand-written unit
  ansible.builtin.import_playbook: ../takeover/converge.yml
