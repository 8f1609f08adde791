---
- name: Schedule | Work out each layout's options on this host
  modelops.vllm.vllm_sweep:
    step: expand
    engine: "{{ vllm_engine_result.engine }}"
  register: __vllm_sweep_view

- name: Schedule | Work out which of them fit, and with a target which would fit in production
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: fit
  vars:
    __vllm_pivot_specs: >-
      {{ __vllm_sweep_view.trials | map(attribute='spec') | list
         + (__vllm_sweep_view.trials if __vllm_sweep_vars.target else []) | map(attribute='production') | list }}
  when: vllm_host_state.gpus | length > 0

- name: Schedule | Look for an interrupted run
  ansible.builtin.import_tasks: journal.yml

- name: Schedule | Note what the host can do
  ansible.builtin.set_fact:
    __vllm_sweep_host:
      kind: "{{ __vllm_sweep_view.kind }}"
      trials: "{{ __vllm_sweep_view.trials }}"
      fits: "{{ vllm_pivot_fit_result.results | default([]) }}"
      lock: "{{ vllm_engine_result.lock }}"
      points: "{{ __vllm_sweep_journaled }}"
      request: "{{ __vllm_sweep_view.request }}"
      engine: "{{ vllm_engine_result.engine }}"
      gpus: "{{ vllm_host_state.gpus }}"

- name: Schedule | Share the layouts among the hosts  # noqa: run-once[task]
  modelops.vllm.vllm_sweep:
    step: assign
    hosts: "{{ __vllm_sweep_hosts }}"
  run_once: true
  register: __vllm_sweep_plan

- name: Schedule | Keep this host's share
  ansible.builtin.set_fact:
    __vllm_sweep_todo: "{{ __vllm_sweep_plan.hosts[inventory_hostname].todo }}"
    __vllm_sweep_host: "{{ __vllm_sweep_host | combine({'left_out': __vllm_sweep_plan.hosts[inventory_hostname].left_out}) }}"
