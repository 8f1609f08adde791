---
- name: Protection | Refuse to take the gateway's key or TLS away unasked
  ansible.builtin.fail:
    msg: "{{ __vllm_gateway_loss }}"
  vars:
    __vllm_gateway_loss: "{{ lookup('modelops.vllm._gateway', __vllm_gateway_vars, has=vllm_host_state.gateway).refusal }}"
  when: __vllm_gateway_loss | length > 0

- name: Protection | See that it has its certificate, and would change nothing of the host's own
  modelops.vllm.vllm_ownership:
    gateway:
      has_package: "{{ 'haproxy' not in vllm_host_state.missing_packages }}"
      tls_files: "{{ [__vllm_gateway_vars.tls_certificate, __vllm_gateway_vars.tls_key] | select }}"
    units: true
  register: __vllm_gateway_found
