---
- name: Unlock | Let other pivots have the host
  modelops.vllm.vllm_release:
    state: unlocked
    pivot: "{{ vllm_service_pivot }}"
  failed_when: false  # a lock that stays behind expires
  when: __vllm_pivot_lock is defined and __vllm_pivot_lock is succeeded
