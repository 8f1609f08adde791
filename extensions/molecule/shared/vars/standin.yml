---
# Extra variables, which lay the lab over the values in the roles' examples.
vllm_host_compilers: false
vllm_engine_source: &standin /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
vllm_pivot_default_engine: *standin
vllm_gateway_bind: "{{ ansible_host }}"
vllm_pivot_bench: {concurrency: [2], input_len: 8, output_len: 8, rounds: 1, on_regression: ignore}
vllm_monitoring_host: lab31
