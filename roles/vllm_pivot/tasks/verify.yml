---
- name: Verify | Observe, and require a release that matches its record
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: verify

- name: Verify | Take the host's services in turn
  ansible.builtin.include_tasks: verify_service.yml
  loop: "{{ __vllm_pivot_host.services }}"
  loop_control:
    loop_var: __vllm_pivot_service
