---
vllm:
  hosts:
    lab74: &standin
      model: blue
      vllm_host_require_gpus: true
      vllm_host_compilers: false
      vllm_pivot_catalogs: ["{{ inventory_dir }}/../../rollout/models"]
      vllm_pivot_default_engine: /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
      vllm_pivot_bench: {concurrency: []}
      vllm_pivot_batches: [3]
      vllm_service_stall_timeout: 20
      vllm_service_revert_after: 10
    lab75: *standin
    lab76: *standin
