---
# Measures the accuracy of what is live, and compares it with the last release's. It adds the questions' load.
- name: Evaluate what is live
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Evaluate what is live
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: evaluate

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
