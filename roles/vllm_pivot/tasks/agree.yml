---
- name: Agree | Require one release on all nodes of a group
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | modelops.vllm._agreed_row(dict(__vllm_pivot_members | zip(__vllm_pivot_answers))) }}"
  vars:
    __vllm_pivot_answers: "{{ __vllm_pivot_members | map('extract', hostvars) | map(attribute='vllm_service_result', default={}) }}"
  when: __vllm_pivot_place.group is not none
