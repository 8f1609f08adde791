---
# Runs the smoke and bench gates against what is live. It adds their load, and each host notes its outcome.
- name: Run the gates against what is live
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Run the gates against what is live
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: verify

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
