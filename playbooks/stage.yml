---
# All of a pivot but the switch: ansible-playbook playbooks/stage.yml -e model=minimax-m2.5
- name: Stage the release while the old one serves
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Stage the release while the old one serves
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
