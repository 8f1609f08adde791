---
vllm:
  hosts:
    lab51: &standin
      vllm_host_require_gpus: true
      vllm_host_compilers: false
      # A path in the project. Its profiles hide the catalog's, since a survey takes only the catalog's names.
      vllm_pivot_catalogs: [extensions/molecule/awx/models]
      vllm_pivot_default_engine: /srv/wheels/vllm-0.0.1+standin-py3-none-linux_x86_64.whl
      vllm_pivot_layout: "{{ layout | default('tp2', true) }}"
      vllm_pivot_serve: {}
      vllm_pivot_env: {}
      vllm_pivot_bench: {}
      vllm_pivot_batches: [2]  # so only the cap makes a canary
      vllm_pivot_share_compile_cache: false
    lab52: *standin
