---
- name: Place | Keep the workers of groups out of the batches
  ansible.builtin.group_by:
    key: vllm_pivot_workers
  changed_when: false
  when: __vllm_pivot_head | length > 0
