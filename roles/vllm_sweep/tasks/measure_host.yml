---
# No layout is ever committed, so the host's revert timer puts its release back even if this play cannot.
- name: Measure host | Note that it has begun
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: note
  vars:
    __vllm_pivot_changes: {outcome: lost, serving: unknown}

- name: Measure host | Measure, out of service
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Measure host | Run the before-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_vars.before_switch }}"
      when: __vllm_pivot_vars.before_switch | length > 0

    - name: Measure host | Try each layout
      ansible.builtin.include_tasks: trial.yml
      loop: "{{ __vllm_sweep_asked.results }}"
      loop_control:
        loop_var: __vllm_sweep_asked_one
        label: "{{ __vllm_sweep_asked_one.item.label }}"

  rescue:
    - name: Measure host | Note the hook's failure
      ansible.builtin.set_fact:
        __vllm_sweep_host: "{{ __vllm_sweep_host | combine({'failures': [{'label': 'all', 'reason': __vllm_pivot_error}]}, list_merge='append') }}"

- name: Measure host | Put the host's release back and smoke-test it
  modelops.vllm.vllm_release:
    state: restored
    reason: its sweep ended
    pivot: "{{ vllm_service_pivot }}"
  environment: "{{ __vllm_pivot_lease }}"
  register: __vllm_sweep_restore
  ignore_errors: true

- name: Measure host | Note how that went
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: note
  vars:
    __vllm_pivot_changes:
      outcome: "{{ 'ROLLBACK FAILED' if __vllm_sweep_restore is failed else 'swept' }}"
      serving: "{{ __vllm_sweep_restore.serving | default('unknown') }}"
      gates: {restored: "{{ __vllm_sweep_restore | modelops.vllm._checks }}"}

- name: Measure host | Finish
  when: vllm_pivot_state.serving not in ['nothing', 'unknown']
  block:
    - name: Measure host | Run the after-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_vars.after_switch }}"
      when: __vllm_pivot_vars.after_switch | length > 0
  rescue:
    - name: Measure host | Note that the hook failed
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: failed
