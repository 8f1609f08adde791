---
# plugin_utils/_rollout/attempt.py says what this holds.
__vllm_pivot_host: "{{ __vllm_pivot.hosts[inventory_hostname] }}"
__vllm_pivot_next: "{{ __vllm_pivot.hosts[inventory_hostname].next | default('') }}"
# The host's services that have a next step.
__vllm_pivot_due: "{{ __vllm_pivot.due[inventory_hostname] | default([]) }}"

__vllm_pivot_hub: "{{ lookup('modelops.vllm._variables', 'vllm_model') }}"
__vllm_pivot_hardware: "{{ __vllm_pivot_host.wants.hardware or {'gpus': vllm_host_state.gpus, 'host': vllm_host_state.host} }}"

# That of the tools, once the role vllm_host has provided them.
__vllm_pivot_python: "{{ vllm_host_python if vllm_host_has_tools | default(false) else vllm_host_state.python }}"

# While a module runs with this in its environment, the host knows that the controller is alive.
__vllm_pivot_lease:
  MODELOPS_VLLM_PIVOT: "{{ __vllm_pivot.hosts[inventory_hostname].holder.id | default('') }}"

# What the steps are told of ordinary tasks.
__vllm_pivot_failure:
  task: "{{ ansible_failed_task.name }}"
  result: "{{ ansible_failed_result }}"
# The result of an empty loop has a deprecated key, and passing it on would print a warning.
__vllm_pivot_results:
  fit: "{{ vllm_pivot_fit_result | default({}) }}"
  gpus: "{{ vllm_pivot_gpus_result | default({}) }}"
  packages: "{{ vllm_engine_resolved | default({}) }}"
  engine: "{{ vllm_engine_result | default({}) }}"
  code: "{{ vllm_model_code_result | default({}) }}"
  preview: "{{ vllm_model_preview_result if vllm_model_preview_result.results | default([]) else {} }}"
  small files: "{{ vllm_model_small_result if vllm_model_small_result.results | default([]) else {} }}"
  model: "{{ vllm_model_check_result | default({}) }}"
  weights: "{{ vllm_model_weights_result if vllm_model_weights_result.results | default([]) else {} }}"
  folders: "{{ vllm_model_folders_result if vllm_model_folders_result.results | default([]) else {} }}"
  adapters: "{{ vllm_model_adapters_result if vllm_model_adapters_result.results | default([]) else {} }}"
__vllm_pivot_gate_results:
  - "{{ __vllm_pivot_smoke | default({}) }}"
  - "{{ {} if __vllm_pivot_bench | default({}) is skipped else __vllm_pivot_bench | default({}) }}"
  - "{{ __vllm_pivot_smoke_again | default({}) }}"
  - "{{ __vllm_pivot_quality_result }}"
__vllm_pivot_quality_result: "{{ {} if __vllm_pivot_quality | default({}) is skipped else __vllm_pivot_quality | default({}) }}"
