---
- name: Provide the engine
  environment: "{{ __vllm_host.environment }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python if vllm_host_has_tools else vllm_host_state.python }}"
  module_defaults:
    modelops.vllm.vllm_engine:
      source: "{{ __vllm_engine.source }}"
      root: "{{ __vllm_host.dir }}/engines"
      variant: "{{ __vllm_engine.variant }}"
      driver: "{{ __vllm_engine.driver or __vllm_engine_driver }}"
      index: "{{ __vllm_engine.index }}"
      package_index: "{{ __vllm_engine.package_index }}"
      wheelhouse: "{{ __vllm_engine.wheelhouse or none }}"
      pins: "{{ __vllm_engine.pins }}"
      python: "{{ __vllm_engine.python or __vllm_engine_python }}"
      cache_dir: "{{ __vllm_engine.cache_dir }}"
      kernels: "{{ __vllm_engine.kernels }}"
      on_edit: "{{ __vllm_engine.on_edit }}"
      serving: "{{ vllm_host_state.record.current.release.engine.path | default('') }}"
  block:
    - name: Resolve the packages once for all hosts of a kind
      modelops.vllm.vllm_engine:
        state: resolved
      register: __vllm_engine_resolved
      when: __vllm_engine.leader == inventory_hostname

    - name: Install the engine (minutes, the first time)
      modelops.vllm.vllm_engine:
        lock: "{{ __vllm_engine_lock or omit }}"
      register: vllm_engine_result
