---
# All that a pivot does while the old model still serves. switch.yml and report.yml follow, each in a play of its own.
- name: Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: pivot

- name: Refuse what can be refused before any host changes
  ansible.builtin.include_tasks: preflight.yml
  when: __vllm_pivot_due | length > 0 or __vllm_pivot_host.wants.state | default('') | length > 0

- name: Stage each service that has something to do
  ansible.builtin.include_tasks: stage.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service

- name: Tell the routers, before any host switches
  ansible.builtin.import_tasks: routers.yml
