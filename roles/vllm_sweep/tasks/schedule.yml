---
- name: Schedule | Work out each layout's options on this host
  modelops.vllm.vllm_sweep:
    step: expand
    request: "{{ __vllm_pivot_request }}"
    engine: "{{ vllm_engine_result.engine }}"
    gpus: "{{ vllm_host_state.gpus }}"
  register: __vllm_sweep_view

- name: Schedule | Work out which of them fit
  modelops.vllm.vllm_fit:
    model: "{{ item.snapshots[0].repo }}"
    revision: "{{ item.snapshots[0].commit }}"
    draft: "{{ item.snapshots[1].repo | default(omit) }}"
    draft_revision: "{{ item.snapshots[1].commit | default(omit) }}"
    layout: "{{ item.layout }}"
    serve: "{{ item.serve }}"
    env: "{{ __vllm_pivot_request.env }}"
    engine_version: "{{ vllm_engine_result.engine.version }}"
    hardware: "{{ vllm_host_state.gpus }}"
    gpus: "{{ __vllm_service_vars.gpus }}"
    waive: "{{ __vllm_pivot_vars.waive }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
    hub_cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    cache_dir: "{{ __vllm_host_vars.dir }}/cache/fit"
  environment: "{{ __vllm_host_vars.environment }}"
  loop: "{{ __vllm_sweep_view.trials }}"
  loop_control:
    label: "{{ item.label }}"
  failed_when: false  # the schedule leaves those out
  register: __vllm_sweep_fits
  when: vllm_host_state.gpus | length > 0

- name: Schedule | Look for an interrupted run
  ansible.builtin.import_tasks: journal.yml

- name: Schedule | Note what the host can do
  ansible.builtin.set_fact:
    __vllm_sweep_host:
      kind: "{{ __vllm_sweep_view.kind }}"
      trials: "{{ __vllm_sweep_view.trials }}"
      fits: "{{ __vllm_sweep_fits.results }}"
      points: "{{ __vllm_sweep_journaled }}"
      request: "{{ __vllm_pivot_request }}"
      engine: "{{ vllm_engine_result.engine }}"
      gpus: "{{ vllm_host_state.gpus }}"
      failures: []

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

- name: Schedule | Note that it still serves
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: note
  vars:
    __vllm_pivot_changes: {outcome: "{{ 'planned' if ansible_check_mode else 'unchanged' }}"}
