---
- name: Would switch | Show the switch
  ansible.builtin.debug:
    msg: >-
      Would switch from {{ vllm_pivot_state.serving }} to {{ vllm_service_result.label }},
      {{ 'with the gateway closed until it has passed its gates' if vllm_service_result.in_place else 'side by side' }}.
  changed_when: true

- name: Would switch | Note it
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'would switch'}) }}"
