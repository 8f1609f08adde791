---
- name: Leave group | Note that it serves nothing now
  ansible.builtin.set_fact:
    __vllm_pivot_serving_id: ""

- name: Leave group | Switch it
  ansible.builtin.include_tasks: "{{ 'would_switch.yml' if ansible_check_mode else 'switch_host.yml' }}"
