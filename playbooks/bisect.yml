---
# Finds the first vLLM commit that fails a gate: ansible-playbook playbooks/bisect.yml --limit gpu1 -e good=COMMIT -e bad=COMMIT
- name: Try builds, with the host out of service
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Try builds, with the host out of service
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: bisect

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
