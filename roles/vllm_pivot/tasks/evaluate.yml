---
- name: Evaluate | Observe, and require a release that answers
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: evaluate

- name: Evaluate | Take the host's services in turn
  ansible.builtin.include_tasks: evaluate_service.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service
