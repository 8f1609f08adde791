---
- name: Open the gateway, or change its key, without a pivot
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_host
    - role: modelops.vllm.vllm_service
    - role: modelops.vllm.vllm_gateway
      vllm_gateway_bind: 0.0.0.0
      vllm_gateway_api_key: "{{ lookup('ansible.builtin.env', 'VLLM_API_KEY') }}"
      vllm_gateway_allow_plain: true
