---
# The pivot's prune comes through this role, whose defaults say where the weights are.
- name: Prune | Remove what no recent release uses
  modelops.vllm.vllm_prune:
    host_dir: "{{ vllm_host_dir }}"
    cache_dir: "{{ vllm_model_cache_dir }}"
    keep: "{{ __vllm_model_keep }}"
  register: __vllm_model_pruned
