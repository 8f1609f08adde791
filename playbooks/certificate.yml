---
# Makes a self-signed certificate on each host that has none, and gathers them in gateways.pem for clients. The next pivot uses them.
- name: Make the gateways' certificates
  hosts: "{{ [groups | modelops.vllm._fleet] + groups.vllm_router | default([]) }}"
  become: true
  gather_facts: false
  tasks:
    - name: Make the gateways' certificates
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_gateway
        tasks_from: certificate
