---
# meta/argument_specs.yml explains these.
vllm_engine_source: nightly
vllm_engine_variant: ""
vllm_engine_index: https://wheels.vllm.ai
vllm_engine_python: ""
vllm_engine_cache_dir: "{{ lookup('modelops.vllm._variables', 'vllm_host_dir') }}/cache/uv"
vllm_engine_package_index: ""
vllm_engine_wheelhouse: ""
vllm_engine_registry_logins: []
vllm_engine_pins: []
vllm_engine_driver: ""
vllm_engine_kernels: auto
vllm_engine_on_edit: fail
vllm_engine_leader: ""
