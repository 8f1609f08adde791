---
# The pivot's prune comes through this role, whose defaults say where the weights are.
- name: Prune | Remove what no recent release uses
  modelops.vllm.vllm_prune:
    host_dir: "{{ __vllm_host_vars.dir }}"
    cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    keep: "{{ __vllm_model_keep }}"
  register: __vllm_model_pruned
