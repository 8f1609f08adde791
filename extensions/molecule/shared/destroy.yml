---
- name: Remove the scenario's lab hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove them
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'lab', 'down'] + groups.vllm | map('replace', 'lab', '') }}"
        chdir: "{{ playbook_dir }}/../../.."
      changed_when: true
