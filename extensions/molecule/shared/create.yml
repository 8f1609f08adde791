---
- name: Start the scenario's lab hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start them
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'lab', 'up'] + groups.vllm | map('replace', 'lab', '') }}"
        chdir: "{{ playbook_dir }}/../../.."
      changed_when: true
