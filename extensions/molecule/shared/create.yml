---
- name: Start the scenario's lab hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start them
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'lab', 'up'] + groups.vllm | map('replace', 'lab', '') + ['--system', system] }}"
        chdir: "{{ playbook_dir }}/../../.."
      vars:
        system: "{{ hostvars[groups.vllm[0]].lab_system | default('debian12') }}"
      changed_when: true
