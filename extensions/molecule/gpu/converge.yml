---
- name: Refuse a host that is in use
  ansible.builtin.import_playbook: guard.yml

- name: Take the host to its first release
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
