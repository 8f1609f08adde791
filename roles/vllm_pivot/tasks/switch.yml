---
# The rollout stops through this condition alone. Ansible's own ways (max_fail_percentage, any_errors_fatal)
# either let later batches switch after a rescue, or roll back healthy hosts, and all of them skip the report.
- name: Switch | Switch the host, unless any other is in trouble
  ansible.builtin.include_tasks: "{{ 'would_switch.yml' if ansible_check_mode else 'switch_host.yml' }}"
  when:
    - vllm_pivot_state.outcome == 'staged' and __vllm_pivot_head | length == 0
    - __vllm_pivot_troubled | difference(__vllm_pivot_given_up) | length == 0
    - not __vllm_pivot_vars.max_hosts
      or inventory_hostname in ansible_play_hosts_all | modelops.vllm._first_to_switch(__vllm_pivot_states, __vllm_pivot_vars.max_hosts | int)
