---
# meta/argument_specs.yml explains these.
vllm_model_serve: {}
vllm_model_env: {}
vllm_model_waive: []
vllm_model_cache_dir: "{{ lookup('modelops.vllm._variables', 'vllm_host_dir') }}/hub"
vllm_model_token: "{{ lookup('ansible.builtin.env', 'HF_TOKEN') }}"
vllm_model_endpoint: ""
vllm_model_verify: auto
vllm_model_spare_bytes: 268435456
vllm_model_stall_timeout: 300.0
vllm_model_retries: 5
