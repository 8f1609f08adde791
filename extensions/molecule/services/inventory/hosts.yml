---
vllm:
  hosts:
    lab15:
      vllm_host_require_gpus: true
      vllm_host_compilers: false
      vllm_pivot_catalogs: ["{{ inventory_dir }}/../../rollout/models"]
      vllm_pivot_default_engine: /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
      vllm_pivot_serve: {}
      vllm_pivot_bench: {concurrency: []}
      vllm_service_revert_after: 10
