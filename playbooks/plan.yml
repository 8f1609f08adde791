---
# Shows which layouts of a model fit each host, or with -e hardware=8x-b300 no host at all. It changes nothing.
- name: Work out what fits
  hosts: "{{ 'localhost' if lookup('modelops.vllm._variables', 'vllm_pivot_hardware') else groups | modelops.vllm._fleet }}"
  gather_facts: false
  tasks:
    - name: Work out what fits
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: plan
      become: "{{ not lookup('modelops.vllm._variables', 'vllm_pivot_hardware') }}"
