---
- name: Claim | Count the memory
  ansible.builtin.import_tasks: fit.yml

- name: Claim | Keep the count
  modelops.vllm.vllm_rollout:
    step: claim
    results: "{{ __vllm_pivot_results }}"
  register: __vllm_pivot
