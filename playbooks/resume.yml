---
# Smoke-tests a drained host, and lets clients in again if it passes.
- name: Smoke-test the hosts and let clients in again
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Smoke-test the hosts and let clients in again
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: care
      vars:
        __vllm_pivot_command: resume

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
