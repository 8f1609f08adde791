---
- name: Install a build ahead of a pivot
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_host
    - role: modelops.vllm.vllm_engine
      vllm_engine_source: 0.35.0
  tasks:
    - name: Say where it is
      ansible.builtin.debug:
        var: vllm_engine_result.engine.path
