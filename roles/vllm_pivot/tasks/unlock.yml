---
- name: Unlock | Let other pivots have the host
  modelops.vllm.vllm_release:
    state: unlocked
    pivot: "{{ vllm_service_pivot }}"
  failed_when: false  # a lock that stays behind expires
  when: __vllm_service_is_locked | default(false)

- name: Unlock | Note it
  ansible.builtin.set_fact:
    __vllm_service_is_locked: false
  when: __vllm_service_is_locked | default(false)
