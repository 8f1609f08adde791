---
__vllm_monitoring_vars: "{{ lookup('modelops.vllm._variables', 'vllm_monitoring') }}"

__vllm_monitoring_targets: "{{ __vllm_monitoring_vars.dir }}/vllm-targets.json"
__vllm_monitoring_seen: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__vllm_monitoring_found'))) }}"
