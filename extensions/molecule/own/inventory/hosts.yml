---
vllm:
  hosts:
    lab17:
      vllm_host_compilers: false
      vllm_pivot_smoke: {checks: [fact]}
      vllm_pivot_bench: {concurrency: []}
