---
- name: Unlock the host, which the idempotence step staged and never reported on
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Remove its lock
      ansible.builtin.file:
        path: /run/modelops-vllm/lease.json
        state: absent
