---
vllm:
  hosts:
    lab21: &standin
      model: blue
      vllm_host_require_gpus: true
      vllm_host_compilers: false
      vllm_pivot_catalogs: ["{{ inventory_dir }}/../models"]
      vllm_pivot_default_engine: /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
      vllm_pivot_serve: {}
      vllm_pivot_env: {}
      vllm_pivot_bench: {concurrency: [2], input_len: 8, output_len: 8, rounds: 1, min_tok_s_user: 10, on_regression: ignore}
      vllm_service_stall_timeout: 8
      vllm_service_revert_after: 10
      vllm_service_gpu_release_timeout: 5
    lab22: *standin
    lab23: *standin
