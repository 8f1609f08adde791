---
# Sets two sweeps side by side: ansible-playbook playbooks/compare.yml -e first=FOLDER -e second=FOLDER
- name: Compare two sweeps
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare two sweeps
      modelops.vllm.vllm_compare:
        first: "{{ first | default('', true) }}"
        second: "{{ second | default('', true) }}"
        dest: "{{ lookup('modelops.vllm._variables', 'vllm_sweep_dir') }}"
