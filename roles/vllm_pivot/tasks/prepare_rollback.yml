---
# A restart also stages a release from the record, namely the current one.
- name: Prepare rollback | Observe, and choose each host's release before any changes
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: "{{ 'restart' if __vllm_pivot_is_restart | default(false) else 'rollback' }}"

- name: Prepare rollback | Stage it from what the host has
  ansible.builtin.include_tasks: stage.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service

- name: Prepare rollback | Tell the routers, before any host switches
  ansible.builtin.import_tasks: routers.yml
