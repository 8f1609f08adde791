---
# The rollout stops through this decision alone. Ansible's own ways (max_fail_percentage, any_errors_fatal)
# either let later batches switch after a rescue, or roll back healthy hosts, and all of them skip the report.
- name: Switch service | See whether it is this host's turn
  modelops.vllm.vllm_rollout:
    step: turn
    service: "{{ __vllm_pivot_service }}"
    turn: "{{ __vllm_pivot_turn | default('batch') }}"
  register: __vllm_pivot

- name: Switch service | Switch the host
  ansible.builtin.include_tasks: switch_host.yml
  when: __vllm_pivot_next == 'switch'
