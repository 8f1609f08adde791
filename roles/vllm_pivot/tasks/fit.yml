---
# A sweep gives its trials, and leaves out those that fail.
- name: Fit | Work out whether the model fits, and in which layout
  modelops.vllm.vllm_fit:
    model: "{{ item.snapshots[0].repo }}"
    revision: "{{ item.snapshots[0].commit or item.snapshots[0].revision }}"
    draft: "{{ item.snapshots[1].repo | default(omit) }}"
    draft_revision: "{{ item.snapshots[1].commit or item.snapshots[1].revision if item.snapshots[1] is defined else omit }}"
    hardware: "{{ __vllm_pivot_hardware }}"
    gpus: "{{ __vllm_pivot_host.wants.gpus }}"
    nodes: "{{ __vllm_pivot_host.wants.nodes }}"
    layout: "{{ omit if item.is_layout_open else item.layout }}"
    current_layout: "{{ item.current_layout }}"
    serve: "{{ item.serve }}"
    env: "{{ item.env }}"
    engine_version: "{{ item.expected_version }}"
    compare: "{{ __vllm_pivot_host.command == 'plan' }}"
    stored: "{{ __vllm_pivot_host.stored }}"
    waive: "{{ __vllm_pivot_host.wants.waive }}"
    token: "{{ __vllm_pivot_hub.token or omit }}"
    endpoint: "{{ __vllm_pivot_hub.endpoint or omit }}"
    hub_cache_dir: "{{ __vllm_pivot_hub.cache_dir }}"
    cache_dir: "{{ __vllm_pivot_host.wants.dir }}/cache/fit"
  environment: "{{ __vllm_pivot_host.wants.environment }}"
  loop: "{{ __vllm_pivot_specs | default([__vllm_pivot_host.spec]) }}"
  loop_control:
    label: "{{ item.name | default('') }}"  # a host that was refused has no spec
  register: vllm_pivot_fit_result
  failed_when: vllm_pivot_fit_result.failed and __vllm_pivot_specs is not defined

- name: Fit | Check the cards for that layout
  modelops.vllm.vllm_host_check:
    hardware: "{{ __vllm_pivot_hardware }}"
    gpus: "{{ __vllm_pivot_host.wants.gpus }}"
    nodes: "{{ __vllm_pivot_host.wants.nodes }}"
    layout: "{{ vllm_pivot_fit_result.results[0].layout }}"
    serve: "{{ __vllm_pivot_host.spec.serve }}"
    env: "{{ __vllm_pivot_host.spec.env }}"
    replaces: >-
      {{ vllm_host_state.services.values() | map(attribute='units') | map('list') | flatten
         + vllm_host_state.services.values() | map(attribute='sleeping_units') | flatten + __vllm_pivot_host.wants.take_over }}
    waive: "{{ __vllm_pivot_host.wants.waive }}"
  register: vllm_pivot_gpus_result
  when: __vllm_pivot_hardware is mapping and __vllm_pivot_specs is not defined
