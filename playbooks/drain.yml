---
# Answers new requests with 503 and lets streams finish, until the resume playbook is run.
- name: Keep new requests away
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Keep new requests away
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: care
      vars:
        __vllm_pivot_command: drain

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
