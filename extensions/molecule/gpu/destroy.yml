---
- name: Refuse a host that is in use
  ansible.builtin.import_playbook: guard.yml

- name: Remove the scenario's services
  ansible.builtin.import_playbook: ../../../playbooks/remove.yml
