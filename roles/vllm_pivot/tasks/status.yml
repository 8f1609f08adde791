---
- name: Status | Observe, and compare with what is recorded and desired
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: status
