---
- name: Ownership | See that nothing of the host's own would be changed
  modelops.vllm.vllm_ownership:
    service:
      user: "{{ __vllm_host_vars.user }}"
      tools: "{{ __vllm_host_tools }}"
    units: "{{ __vllm_host_gets_units | default(false) }}"
  register: __vllm_host_found
