---
vllm:
  hosts:
    lab18:
      model: smollm2-135m
      vllm_host_compilers: false
      vllm_pivot_smoke: {checks: [fact, drift]}
      vllm_pivot_bench: {concurrency: [1], input_len: 8, output_len: 4, rounds: 1, budget: 300, on_regression: ignore}
