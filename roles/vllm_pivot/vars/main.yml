---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_pivot_vars: "{{ lookup('modelops.vllm._variables', 'vllm_pivot') | combine(__vllm_pivot_given | default({})) }}"

__vllm_pivot_wishes:
  model: "{{ __vllm_pivot_vars.model }}"
  catalogs: "{{ __vllm_pivot_vars.catalogs }}"
  layout: "{{ __vllm_pivot_vars.layout }}"
  speculative: "{{ __vllm_pivot_vars.speculative }}"
  engine: "{{ __vllm_pivot_vars.engine }}"
  default_engine: "{{ __vllm_pivot_vars.default_engine }}"
  revision: "{{ __vllm_pivot_vars.revision }}"
  serve: "{{ __vllm_pivot_vars.serve }}"
  extra_serve: "{{ __vllm_pivot_vars.extra_serve }}"
  env: "{{ __vllm_pivot_vars.env }}"
  smoke: "{{ __vllm_pivot_vars.smoke }}"
  bench: "{{ __vllm_pivot_vars.bench }}"
  variant: "{{ __vllm_engine_vars.variant }}"
  index: "{{ __vllm_engine_vars.index }}"
  package_index: "{{ __vllm_engine_vars.package_index }}"
  pins: "{{ __vllm_engine_vars.pins }}"
  driver: "{{ __vllm_engine_vars.driver }}"
  python: "{{ __vllm_engine_vars.python }}"
  endpoint: "{{ __vllm_model_vars.endpoint }}"
  cache_dir: "{{ __vllm_model_vars.cache_dir }}"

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
__vllm_pivot_nodes: "{{ __vllm_pivot_members | length or (__vllm_pivot_vars.nodes or 1 if __vllm_pivot_vars.hardware else 1) }}"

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
  user: "{{ __vllm_host_vars.user }}"
  home: "{{ __vllm_host_vars.dir }}/home/{{ vllm_engine_result.engine.id }}"
  address: "{{ __vllm_service_vars.address }}"

# Each host's vllm_pivot_state is its row of the report: outcome, serving, gates and notes.
__vllm_pivot_states: "{{ dict(__vllm_pivot_names | zip(__vllm_pivot_names | map('extract', hostvars, 'vllm_pivot_state'))) }}"
# The first play's hosts. The play that switches lacks the workers of groups.
__vllm_pivot_names: "{{ __vllm_pivot_fleet | default(ansible_play_hosts_all) }}"
__vllm_pivot_troubled: "{{ __vllm_pivot_states | modelops.vllm._troubled(ansible_play_batch) }}"
__vllm_pivot_fit_gates:
  fit: "{{ __vllm_pivot_fit | modelops.vllm._checks }}"
  gpus: "{{ __vllm_pivot_gpus | modelops.vllm._checks }}"
__vllm_pivot_supply_gates:
  engine: "{{ (vllm_engine_result or __vllm_engine_resolved) | modelops.vllm._checks }}"
  model: "{{ vllm_model_check_result | modelops.vllm._checks }}"
  weights: "{{ vllm_model_weights_result | modelops.vllm._checks }}"
# Those of the staging are kept in a fact, so that they never count for another release.
__vllm_pivot_gates:
  fit: "{{ __vllm_pivot_staged_gates.fit | default([]) }}"
  gpus: "{{ __vllm_pivot_staged_gates.gpus | default([]) }}"
  engine: "{{ __vllm_pivot_staged_gates.engine | default([]) }}"
  model: "{{ __vllm_pivot_staged_gates.model | default([]) }}"
  weights: "{{ __vllm_pivot_staged_gates.weights | default([]) }}"
  start: "{{ __vllm_pivot_start | modelops.vllm._checks }}"
  smoke: "{{ __vllm_pivot_smoke | modelops.vllm._checks }}"
  bench: "{{ __vllm_pivot_bench | modelops.vllm._checks }}"
  smoke again: "{{ __vllm_pivot_smoke_again | modelops.vllm._checks }}"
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
