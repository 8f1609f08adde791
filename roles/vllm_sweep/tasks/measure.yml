---
- name: Measure | Read the pivot's variables
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: variables

- name: Measure | Go through the host's layouts
  ansible.builtin.include_tasks: measure_host.yml
  when: __vllm_sweep_todo | length > 0 and not ansible_check_mode
