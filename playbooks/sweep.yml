---
# Measures layouts of a model, with the hosts out of service: ansible-playbook playbooks/sweep.yml --limit b300 -e sweep=minimax-m3-b300
- name: Stage the sweep while the hosts still serve
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Stage the sweep while the hosts still serve
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_sweep

- name: Measure, each host at its own pace
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  tasks:
    - name: Measure, each host at its own pace
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_sweep
        tasks_from: measure

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_sweep
        tasks_from: report
