---
- name: Restore | Bring back the last good release and smoke-test it
  modelops.vllm.vllm_release:
    state: restored
    reason: "{{ __vllm_pivot_error }}"
    pivot: "{{ vllm_service_pivot }}"
  register: __vllm_pivot_restore
  ignore_errors: true
  when: __vllm_pivot_start | length > 0 and not __vllm_pivot_start.untouched | default(false)

- name: Restore | Note how it went
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine(__vllm_pivot_row, recursive=true) }}"
    __vllm_pivot_serving_id: "{{ __vllm_pivot_restore.id | default(__vllm_pivot_serving_id) }}"
  vars:
    __vllm_pivot_row:
      outcome: "{{ __vllm_pivot_restore | modelops.vllm._restored_outcome(__vllm_pivot_start.id | default(''), __vllm_pivot_serving_id) }}"
      serving: "{{ vllm_pivot_state.serving if __vllm_pivot_restore is skipped else __vllm_pivot_restore.serving | default('unknown') }}"
      gates: "{{ __vllm_pivot_gates | combine({'restored': __vllm_pivot_restore | modelops.vllm._checks}) }}"
      points: "{{ __vllm_pivot_bench.points | default([]) }}"
      start_seconds: "{{ __vllm_pivot_start.start_seconds | default(none) }}"
      before: "{{ __vllm_pivot_before }}"
      notes: "{{ vllm_pivot_state.notes + [__vllm_pivot_error] + ([__vllm_pivot_unasked] if __vllm_pivot_is_unasked else []) }}"
    __vllm_pivot_is_unasked: "{{ __vllm_pivot_restore is failed and __vllm_pivot_restore.checks is not defined }}"
    __vllm_pivot_unasked: The host could not be told to roll back. Its revert timer or its next boot will. Check with the status playbook.
