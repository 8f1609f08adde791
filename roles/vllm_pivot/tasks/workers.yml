---
# A group's workers follow their head by themselves. This sees that they did, and switches those that have left a group.
- name: Workers | See that the worker is level with its head
  vars:
    __vllm_pivot_head_row: "{{ __vllm_pivot_states[__vllm_pivot_head] | default({'outcome': '', 'gates': {}}) }}"
  when:
    - vllm_pivot_state.outcome == 'staged'
    - __vllm_pivot_head_row.gates.start | default([]) | length > 0 or __vllm_pivot_head_row.outcome in ['switching', 'would switch']
  ansible.builtin.include_tasks: follow.yml

- name: Workers | Switch a host that has left its group
  when:
    - __vllm_pivot_place.former_head | length > 0
    - __vllm_pivot_states[__vllm_pivot_head].outcome | default('switched') in ['switched', 'unchanged', 'would switch']
    - vllm_pivot_state.outcome == 'staged' and __vllm_pivot_troubled | difference(__vllm_pivot_given_up) | length == 0
  # Not a block, whose conditions would be asked again for each task of the switch.
  ansible.builtin.include_tasks: leave_group.yml

- name: Workers | Return a host whose new group was taken back
  when: vllm_pivot_state.outcome == 'taken back' and vllm_pivot_state.serving == 'nothing' and __vllm_pivot_current is not none
  ansible.builtin.include_tasks: take_back_host.yml
