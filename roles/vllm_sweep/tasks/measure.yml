---
- name: Measure | Go through the host's layouts
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: trials
  vars:
    __vllm_pivot_trials: "{{ __vllm_sweep_trials.trials }}"
  when: __vllm_sweep_todo | length > 0 and not ansible_check_mode
