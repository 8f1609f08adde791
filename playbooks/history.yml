---
# Shows who did what on each host, when, why and with what outcome.
- name: Read the history
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Read the history
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: care
      vars:
        __vllm_pivot_command: history

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
