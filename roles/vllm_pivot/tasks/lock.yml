---
- name: Lock | Keep other pivots off the host, and hold it to its record
  modelops.vllm.vllm_release:
    state: locked
    pivot: "{{ vllm_service_pivot }}"
  register: __vllm_pivot_lock

- name: Lock | Note what was put right
  ansible.builtin.set_fact:
    __vllm_service_is_locked: true
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'notes': __vllm_pivot_mended}, list_merge='append') }}"
  vars:
    __vllm_pivot_mended: "{{ __vllm_pivot_lock.mended | map('regex_replace', '^', 'would put right: ' if ansible_check_mode else 'put right: ') }}"
