---
# For the playbooks drain, resume, logs and history, which each name their command.
- name: Care | Observe and plan
  ansible.builtin.import_tasks: begin.yml

- name: Care | Take the host's services in turn
  ansible.builtin.include_tasks: care_service.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service
