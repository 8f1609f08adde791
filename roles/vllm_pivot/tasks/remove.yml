---
- name: Remove | Observe, and refuse to remove a part of a group
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: remove

- name: Remove | Stop and delete every unit of the collection
  modelops.vllm.vllm_rollout:
    step: remove
  environment: "{{ __vllm_pivot_lease }}"
  register: __vllm_pivot
