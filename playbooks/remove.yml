---
# Stops serving on every host at once, and deletes the collection's units. Engines, weights and records stay.
- name: Remove the services
  hosts: "{{ groups | modelops.vllm._fleet(is_removal=not ansible_limit | default(none)) }}"
  become: true
  gather_facts: false
  tasks:
    - name: Remove the services
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: remove

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet(is_removal=not ansible_limit | default(none)) }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
