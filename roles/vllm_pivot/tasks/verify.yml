---
- name: Verify | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Verify | Run the gates against what is live
  block:
    - name: Verify | Require a release that matches its record
      ansible.builtin.fail:
        msg: "{{ vllm_host_state.drift | join('; ') or 'The host serves nothing' }}. Run a pivot."
      when: __vllm_pivot_current is none or vllm_host_state.drift | length > 0

    - name: Verify | Run the gates
      ansible.builtin.import_tasks: gates.yml
      vars:
        __vllm_pivot_gated:
          release: "{{ __vllm_pivot_current.release }}"
          smoke: "{{ __vllm_pivot_current.release | modelops.vllm._smoke_arguments(vllm_host_state.record) }}"
          urls: "{{ vllm_host_state.urls }}"
          gpus: "{{ __vllm_pivot_current.replicas[0].gpus }}"
          baseline: "{{ __vllm_pivot_current.points }}"
      when: vllm_host_state.urls | length > 0  # a group's worker has none

  rescue:
    - name: Verify | Note the failure
      ansible.builtin.import_tasks: failed.yml

- name: Verify | Note the gates
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine(__vllm_pivot_row) }}"
  vars:
    __vllm_pivot_row:
      outcome: "{{ 'failed' if __vllm_pivot_has_failed else 'verified' }}"
      gates: "{{ __vllm_pivot_gates }}"
      points: "{{ __vllm_pivot_bench.points | default([]) }}"
    __vllm_pivot_has_failed: >-
      {{ vllm_pivot_state.outcome == 'failed' or 'fail' in __vllm_pivot_gates.values() | flatten | map(attribute='status') }}
