---
- name: Note | Change the host's row of the report
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine(__vllm_pivot_changes) }}"
