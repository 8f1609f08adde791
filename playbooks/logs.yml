---
# Shows the service's journal, or that of a candidate which has just failed, with its diagnosis.
- name: Read the journal
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Read the journal
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: care
      vars:
        __vllm_pivot_command: logs

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
