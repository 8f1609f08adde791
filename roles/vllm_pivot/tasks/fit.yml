---
- name: Fit | Work out whether the model fits, and in which layout
  modelops.vllm.vllm_fit:
    model: "{{ __vllm_pivot_request.snapshots[0].repo }}"
    revision: "{{ __vllm_pivot_request.snapshots[0].commit | default(__vllm_pivot_request.snapshots[0].revision) }}"
    draft: "{{ __vllm_pivot_request.snapshots[1].repo | default(omit) }}"
    draft_revision: "{{ __vllm_pivot_request.snapshots[1].commit | default(__vllm_pivot_request.snapshots[1].revision) | default(omit) }}"
    hardware: "{{ __vllm_pivot_hardware }}"
    gpus: "{{ __vllm_service_vars.gpus }}"
    nodes: "{{ __vllm_pivot_nodes }}"
    layout: "{{ omit if __vllm_pivot_request.is_layout_open else __vllm_pivot_request.layout }}"
    current_layout: "{{ __vllm_pivot_request.current_layout }}"
    serve: "{{ __vllm_pivot_request.serve }}"
    env: "{{ __vllm_pivot_request.env }}"
    engine_version: "{{ __vllm_pivot_request.expected_version }}"
    compare: "{{ __vllm_pivot_stored is defined }}"
    stored: "{{ __vllm_pivot_stored | default({}) }}"
    waive: "{{ __vllm_pivot_vars.waive }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
    hub_cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    cache_dir: "{{ __vllm_host_vars.dir }}/cache/fit"
  environment: "{{ __vllm_host_vars.environment }}"
  register: __vllm_pivot_fit

- name: Fit | Check the cards for that layout
  modelops.vllm.vllm_host_check:
    hardware: "{{ __vllm_pivot_hardware }}"
    gpus: "{{ __vllm_service_vars.gpus }}"
    nodes: "{{ __vllm_pivot_nodes }}"
    layout: "{{ __vllm_pivot_fit.layout }}"
    serve: "{{ __vllm_pivot_request.serve }}"
    env: "{{ __vllm_pivot_request.env }}"
    replaces: "{{ __vllm_pivot_current.replicas | default([]) | map(attribute='unit') + vllm_service_pivot.take_over | default([]) }}"
    waive: "{{ __vllm_pivot_vars.waive }}"
  register: __vllm_pivot_gpus
  when: __vllm_pivot_hardware is mapping
