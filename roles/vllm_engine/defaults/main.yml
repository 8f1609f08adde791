---
# meta/argument_specs.yml explains these.
vllm_engine_source: nightly
vllm_engine_variant: ""
vllm_engine_index: https://wheels.vllm.ai
vllm_engine_python: ""
vllm_engine_cache_dir: "{{ vllm_host_dir }}/cache/uv"
