---
# Shows what each host serves, since when, the gates that it passed, and any drift. It changes nothing.
- name: Read what each host serves
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Read what each host serves
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: status

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
