---
# meta/argument_specs.yml explains these.
vllm_pivot_model: "{{ model | default('') }}"
vllm_pivot_layout: "{{ layout | default('') }}"
vllm_pivot_speculative: "{{ speculative | default('') }}"
vllm_pivot_engine: "{{ engine | default('') }}"
vllm_pivot_revision: "{{ revision | default('') }}"
vllm_pivot_hardware: "{{ hardware | default('', true) }}"
vllm_pivot_service: ""
vllm_pivot_services: {}
vllm_pivot_nodes: 1
vllm_pivot_default_engine: nightly
vllm_pivot_catalogs: []
vllm_pivot_serve: {}
vllm_pivot_extra_serve: {}
vllm_pivot_env: {}
vllm_pivot_smoke: {}
vllm_pivot_bench: {}
vllm_pivot_quality: {}
vllm_pivot_waive: []
vllm_pivot_batches: [1, 2, 4, 8]
vllm_pivot_max_hosts: ""
vllm_pivot_max_unavailable: ""
vllm_pivot_strict: false
vllm_pivot_take_back: false
vllm_pivot_before_switch: ""
vllm_pivot_after_switch: ""
vllm_pivot_share_compile_cache: true
vllm_pivot_rollback_to: ""
vllm_pivot_prune_keep: 1
vllm_pivot_uninstall_weights: false
vllm_pivot_export_file: ""
vllm_pivot_bisect_gate: ""
vllm_pivot_bisect_commits: ""
vllm_pivot_bisect_api: https://api.github.com/repos/vllm-project/vllm
vllm_pivot_bisect_file: ""
vllm_pivot_reason: ""
vllm_pivot_logs_of: auto
vllm_pivot_lines: 50
vllm_pivot_report_file: ""
vllm_pivot_notify_url: ""
vllm_pivot_workflow: false
vllm_pivot_resolved: {}
vllm_pivot_staged: {}
