---
- name: Stage a model while the old one serves
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_pivot
      vllm_pivot_model: smollm2-135m
      vllm_pivot_layout: 2xtp1

- name: Switch one host at a time
  hosts: vllm
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Start, gate and commit
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch

- name: Unlock the hosts, and fail if any is in trouble
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Print the gate table
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
