---
# Writes the release that the hosts serve as a profile: ansible-playbook playbooks/export.yml -e vllm_pivot_export_file=production.yml
- name: Write down what the hosts serve
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Write down what the hosts serve
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: export

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
