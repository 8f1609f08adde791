---
- name: Prepare hosts whose engine compiles no kernels
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_host
      vllm_host_compilers: false
