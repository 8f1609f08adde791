---
- name: Plan | Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: plan

- name: Plan | Work out what fits
  ansible.builtin.include_tasks: plan_service.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service

- name: Plan | Share the cards out among the host's services
  modelops.vllm.vllm_rollout:
    step: place
  register: __vllm_pivot

- name: Plan | Report
  ansible.builtin.import_tasks: report.yml
