---
- name: Ask | Read the names of {{ __vllm_gateway_peer }}  # noqa: run-once[task]
  modelops.vllm.vllm_gateway_info:
  delegate_to: "{{ __vllm_gateway_peer }}"
  vars:
    # Ansible would put the asking host's name into an address or a login that is made from this.
    inventory_hostname: "{{ __vllm_gateway_peer }}"  # noqa: var-naming[read-only]
  run_once: true
  ignore_errors: true
  ignore_unreachable: true
  register: __vllm_gateway_asked

- name: Ask | Keep the answer  # noqa: run-once[task] var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    __vllm_gateway_answers: "{{ __vllm_gateway_answers | default({}) | combine({__vllm_gateway_peer: __vllm_gateway_asked}) }}"
  run_once: true
