---
- name: Preflight | Refuse settings that are wrong, or that leave the gateway unprotected
  ansible.builtin.fail:
    msg: "{{ __vllm_gateway_policy.refusal }}"
  when: __vllm_gateway_policy.refusal | length > 0
