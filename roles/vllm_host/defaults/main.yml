---
# meta/argument_specs.yml explains these.
vllm_host_user: vllm
vllm_host_dir: /opt/modelops-vllm
vllm_host_environment: {}
vllm_host_require_gpus: true
vllm_host_compilers: true
