---
- name: Take the bare host to the model that its inventory names
  ansible.builtin.import_playbook: ../../../playbooks/pivot.yml
