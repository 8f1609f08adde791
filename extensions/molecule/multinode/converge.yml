---
- name: Take three bare hosts to one replica
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
