---
- name: Provide the engine
  environment: "{{ vllm_host_environment }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python if vllm_host_has_tools else vllm_host_state.python }}"
  module_defaults:
    modelops.vllm.vllm_engine:
      source: "{{ vllm_engine_source }}"
      root: "{{ vllm_host_dir }}/engines"
      variant: "{{ vllm_engine_variant }}"
      driver: "{{ (vllm_engine_driver or __vllm_engine_driver) | string }}"
      index: "{{ vllm_engine_index }}"
      package_index: "{{ vllm_engine_package_index }}"
      wheelhouse: "{{ vllm_engine_wheelhouse or none }}"
      pins: "{{ __vllm_engine_all_pins | default(vllm_engine_pins) }}"
      python: "{{ vllm_engine_python or __vllm_engine_python }}"
      cache_dir: "{{ vllm_engine_cache_dir }}"
      kernels: "{{ vllm_engine_kernels }}"
      on_edit: "{{ vllm_engine_on_edit }}"
      serving: "{{ vllm_host_state.record.current.release.engine.path | default('') }}"
  block:
    - name: Resolve the packages once for all hosts of a kind
      modelops.vllm.vllm_engine:
        state: resolved
      register: __vllm_engine_resolved
      when: vllm_engine_leader == inventory_hostname

    - name: Install the engine (minutes, the first time)
      modelops.vllm.vllm_engine:
        lock: "{{ __vllm_engine_lock or omit }}"
      register: vllm_engine_result
