---
# Puts one endpoint for the whole fleet on each host of the group vllm_router. Later pivots keep them in line.
- name: Set up the routers
  hosts: "{{ 'vllm_router' if groups.vllm_router | default([]) else 'localhost' }}"
  become: true
  gather_facts: false
  tasks:
    - name: Set up the routers
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_gateway
        tasks_from: router
