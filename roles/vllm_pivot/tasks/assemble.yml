---
- name: Assemble | Finish the options for this layout and engine
  modelops.vllm.vllm_rollout:
    step: finalize
    results: "{{ __vllm_pivot_results }}"
  register: __vllm_pivot

- name: Assemble | Check and fetch the model
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_model
  vars:
    vllm_model_engine: "{{ vllm_engine_result.engine }}"
    vllm_model_snapshots: "{{ __vllm_pivot_host.spec.snapshots }}"
    __vllm_model_given:
      service: "{{ __vllm_pivot_host.service }}"
      serve: "{{ __vllm_pivot_host.spec.serve }}"
      env: "{{ __vllm_pivot_host.spec.env }}"
      adapters: "{{ __vllm_pivot_host.spec.adapters }}"
      files: "{{ __vllm_pivot_host.spec.files }}"
      files_from: "{{ __vllm_pivot_host.spec.files_from }}"
      waive: "{{ __vllm_pivot_host.wants.waive }}"

- name: Assemble | Put the release together
  modelops.vllm.vllm_rollout:
    step: assemble
    results: "{{ __vllm_pivot_results }}"
  register: __vllm_pivot
