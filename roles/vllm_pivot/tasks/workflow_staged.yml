---
# A later job publishes the first one's entry again, so it does not matter whose artifact wins.
- name: Workflow staged | Check and publish what the switch replaces, and with what
  ansible.builtin.set_stats:
    data:
      vllm_pivot_staged: "{{ {inventory_hostname: __vllm_pivot_switch} }}"
  vars:
    __vllm_pivot_switch: >-
      {{ vllm_host_state.record | modelops.vllm._workflow_staged(vllm_service_result.label, __vllm_pivot_vars.staged, inventory_hostname) }}
