---
# The lock would refuse such a host too, but a step before it could fail first, and for a misleading reason.
- name: Undisputed | Require evidence of what the host serves
  ansible.builtin.fail:
    msg: "{{ vllm_host_state.dispute }}"
  when: vllm_host_state.dispute | length > 0 and not vllm_host_state.switching
