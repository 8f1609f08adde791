---
- name: Lock | Keep other pivots off the host
  modelops.vllm.vllm_release:
    state: locked
    pivot: "{{ vllm_service_pivot }}"
  register: __vllm_pivot_lock
