---
vllm:
  hosts:
    lab38:
      lab_system: debian13
      model: blue
      vllm_host_require_gpus: true
      vllm_gateway_api_key: sk-lab
      vllm_pivot_catalogs: ["{{ inventory_dir }}/../../rollout/models"]
      vllm_pivot_default_engine: /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
      vllm_pivot_serve: {}
      vllm_pivot_env: {}
      vllm_pivot_bench: {concurrency: [2], input_len: 8, output_len: 8, rounds: 1, on_regression: ignore}
