---
- name: Failed | Note what went wrong
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'failed', 'notes': [__vllm_pivot_error]}, list_merge='append') }}"
