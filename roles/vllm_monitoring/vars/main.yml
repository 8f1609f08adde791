---
__vllm_monitoring_targets: "{{ vllm_monitoring_dir }}/vllm-targets.json"
__vllm_monitoring_seen: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__vllm_monitoring_found'))) }}"
