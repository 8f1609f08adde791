---
__vllm_monitoring_vars: "{{ lookup('modelops.vllm._variables', 'vllm_monitoring') }}"

__vllm_monitoring_targets: "{{ __vllm_monitoring_place.dir }}/vllm-targets.json"
__vllm_monitoring_seen: >-
  {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__vllm_monitoring_found') | map('default')) | selectattr(1)) }}

__vllm_monitoring_edited: >-
  {{ __vllm_monitoring_files.results | selectattr('stat.exists') | rejectattr('stat.checksum', 'in', __vllm_monitoring_own_files) | map(attribute='item') }}
# The SHA-256 of each of the role's files in each version of the collection.
__vllm_monitoring_own_files:
  - 102c625302acd468eb928ce7e1b063dee0b032300fa159cfbe26b22e2d904fa5  # the rules of 0.2.0
  - 3c6623fc768a93363d38cea1f6c1327133839dcecd045d52ea058a4ad95d3baa  # the rules of 0.5.0
  - 885e57dbff075043c6aeee30bff551504479b13e67a1fcfd028bec20a97abb31  # the dashboard of 0.5.0
__vllm_monitoring_current: "{{ __vllm_monitoring_survey.services.values() | map(attribute='record.current') }}"
