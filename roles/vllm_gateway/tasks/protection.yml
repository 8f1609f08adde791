---
- name: Protection | Refuse to take the gateway's key or TLS away unasked
  ansible.builtin.fail:
    msg: "{{ __vllm_gateway_losses | join(' ') }}"
  vars:
    __vllm_gateway_losses: "{{ vllm_host_state.gateway | modelops.vllm._lost_protection(__vllm_gateway_vars) }}"
  when: __vllm_gateway_losses | length > 0
