---
- name: Take back | Return a host that switched before the rollout stopped
  when:
    - __vllm_pivot_vars.take_back
    - vllm_pivot_state.outcome == 'switched' and __vllm_pivot_current is not none
    - __vllm_pivot_states | modelops.vllm._troubled | length > 0
  ansible.builtin.include_tasks: take_back_host.yml
