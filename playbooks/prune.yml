---
# Frees the engines and weights of old releases. With --check it only lists them.
- name: Free old engines and snapshots
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Free old engines and snapshots
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: prune

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
