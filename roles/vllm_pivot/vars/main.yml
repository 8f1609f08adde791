---
__vllm_pivot_wishes:
  model: "{{ vllm_pivot_model }}"
  catalogs: "{{ vllm_pivot_catalogs }}"
  layout: "{{ vllm_pivot_layout }}"
  speculative: "{{ vllm_pivot_speculative }}"
  engine: "{{ vllm_pivot_engine }}"
  default_engine: "{{ vllm_pivot_default_engine }}"
  revision: "{{ vllm_pivot_revision }}"
  serve: "{{ vllm_pivot_serve }}"
  extra_serve: "{{ vllm_pivot_extra_serve }}"
  env: "{{ vllm_pivot_env }}"
  smoke: "{{ vllm_pivot_smoke }}"
  bench: "{{ vllm_pivot_bench }}"
  variant: "{{ vllm_engine_variant }}"
  index: "{{ vllm_engine_index }}"
  package_index: "{{ vllm_engine_package_index }}"
  pins: "{{ vllm_engine_pins }}"
  driver: "{{ vllm_engine_driver }}"
  python: "{{ vllm_engine_python }}"
  endpoint: "{{ vllm_model_endpoint }}"
  cache_dir: "{{ vllm_model_cache_dir }}"

__vllm_pivot_host_hardware:
  gpus: "{{ vllm_host_state.gpus }}"
  host: "{{ vllm_host_state.host }}"
__vllm_pivot_hardware: "{{ __vllm_pivot_host_hardware }}"

# The host's place in a group that serves one replica. Most hosts have none.
__vllm_pivot_surveys: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__vllm_pivot_survey'))) }}"
__vllm_pivot_place: "{{ __vllm_pivot_places[inventory_hostname] | default({'group': none, 'head': '', 'former_head': ''}) }}"
__vllm_pivot_head: "{{ __vllm_pivot_place.head or __vllm_pivot_place.former_head }}"
__vllm_pivot_requests: >-
  {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, ['__vllm_pivot_wanted', 'request'])))
     | modelops.vllm._shared_requests(__vllm_pivot_places, __vllm_pivot_surveys) }}
__vllm_pivot_members: "{{ __vllm_pivot_place.group.nodes | default([]) | map(attribute='name') }}"
__vllm_pivot_nodes: "{{ __vllm_pivot_members | length or (vllm_pivot_nodes | default(1, true) if vllm_pivot_hardware else 1) }}"

__vllm_pivot_staged_release:
  name: "{{ __vllm_pivot_request.name }}"
  layout: "{{ __vllm_pivot_request.layout }}"
  engine: "{{ vllm_engine_result.engine }}"
  snapshots: "{{ __vllm_pivot_request.snapshots }}"
  serve: "{{ __vllm_pivot_request.serve }}"
  argv: "{{ vllm_model_check_result.argv | default(none) }}"
  env: "{{ __vllm_pivot_request.env }}"
  smoke: "{{ __vllm_pivot_request.smoke }}"
  bench: "{{ __vllm_pivot_request.bench }}"
  user: "{{ vllm_host_user }}"
  home: "{{ vllm_host_dir }}/home/{{ vllm_engine_result.engine.id }}"
  address: "{{ vllm_service_address }}"

# Each host's vllm_pivot_state is its row of the report: outcome, serving, gates and notes.
__vllm_pivot_states: "{{ dict(__vllm_pivot_names | zip(__vllm_pivot_names | map('extract', hostvars, 'vllm_pivot_state'))) }}"
# The first play's hosts. The play that switches lacks the workers of groups.
__vllm_pivot_names: "{{ __vllm_pivot_fleet | default(ansible_play_hosts_all) }}"
__vllm_pivot_troubled: "{{ __vllm_pivot_states | modelops.vllm._troubled(ansible_play_batch) }}"
__vllm_pivot_cap: "{{ '' if vllm_pivot_max_hosts is none else vllm_pivot_max_hosts | string | trim }}"
__vllm_pivot_gates:
  fit: "{{ __vllm_pivot_fit | default({}) | modelops.vllm._checks }}"
  gpus: "{{ __vllm_pivot_gpus | default({}) | modelops.vllm._checks }}"
  engine: "{{ vllm_engine_result | default(__vllm_engine_resolved) | default({}) | modelops.vllm._checks }}"
  model: "{{ vllm_model_check_result | default({}) | modelops.vllm._checks }}"
  weights: "{{ vllm_model_weights_result | default({}) | modelops.vllm._checks }}"
  start: "{{ __vllm_pivot_start | default({}) | modelops.vllm._checks }}"
  smoke: "{{ __vllm_pivot_smoke | default({}) | modelops.vllm._checks }}"
  bench: "{{ __vllm_pivot_bench | default({}) | modelops.vllm._checks }}"
  smoke again: "{{ __vllm_pivot_smoke_again | default({}) | modelops.vllm._checks }}"
# Going back is never held up for being slower.
__vllm_pivot_baseline: "{{ __vllm_pivot_request.baseline if __vllm_pivot_request is defined and not __vllm_pivot_is_going_back | default(false) else [] }}"
__vllm_pivot_before:
  serving: "{{ vllm_host_state.serving }}"
  points: "{{ __vllm_pivot_current.points | default([]) }}"
  start_seconds: "{{ __vllm_pivot_current.start_seconds | default(none) }}"
__vllm_pivot_error: >-
  {{ ansible_failed_task.name }}:
  {{ ansible_failed_result | modelops.vllm._checks | selectattr('status', 'eq', 'fail') | map(attribute='detail') | join(' ') }}

# While a module runs with this in its environment, the host knows that the controller is alive.
__vllm_pivot_lease:
  MODELOPS_VLLM_PIVOT: "{{ vllm_service_pivot.id }}"

# Compile caches fit another host that has the same cards and release.
__vllm_pivot_cache_twins: >-
  {{ ansible_play_hosts_all | map('extract', hostvars) | map(attribute='__vllm_pivot_cache', default={'key': ''})
     | selectattr('key', 'eq', __vllm_pivot_cache.key) if __vllm_pivot_cache.key else [] }}
__vllm_pivot_cache_files: "{{ __vllm_pivot_cache_twins | selectattr('is_fetched', 'defined') | map(attribute='file') }}"
__vllm_pivot_cache_is_wanted: >-
  {{ __vllm_pivot_cache_files | length == 0
     and __vllm_pivot_cache_twins | map(attribute='host') | reject('in', ansible_play_batch) | list | length > 0 }}
