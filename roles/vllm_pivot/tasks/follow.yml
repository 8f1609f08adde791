---
- name: Follow | Wait for the worker to catch up
  modelops.vllm.vllm_release:
    state: followed
    pivot: "{{ vllm_service_pivot }}"
  register: __vllm_pivot_followed
  ignore_errors: true
  ignore_unreachable: true
  when: not ansible_check_mode

- name: Follow | Note how it went
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | modelops.vllm._worker_row(__vllm_pivot_place, __vllm_pivot_states, __vllm_pivot_followed) }}"
    __vllm_pivot_serving_id: "{{ __vllm_pivot_followed.id | default('') }}"
