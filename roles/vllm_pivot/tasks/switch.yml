---
- name: Switch | Take the host's services in turn
  ansible.builtin.include_tasks: switch_service.yml
  loop: "{{ __vllm_pivot_host.services }}"
  loop_control:
    loop_var: __vllm_pivot_service
