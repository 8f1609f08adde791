---
- name: Install the tools for an image
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_host
    tasks_from: packages
  vars:
    __vllm_host_install: "{{ __vllm_engine_lacks }}"
  when: __vllm_engine_vars.source is match('docker:|oci-archive:') and __vllm_engine_lacks | length > 0

- name: Provide the engine
  environment: "{{ __vllm_engine_host.environment }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python if vllm_host_has_tools else vllm_host_state.python }}"
  module_defaults:
    modelops.vllm.vllm_engine:
      source: "{{ __vllm_engine_vars.source }}"
      root: "{{ __vllm_engine_host.dir }}/engines"
      variant: "{{ __vllm_engine_vars.variant }}"
      driver: "{{ __vllm_engine_vars.driver or __vllm_engine_driver }}"
      index: "{{ __vllm_engine_vars.index }}"
      package_index: "{{ __vllm_engine_vars.package_index }}"
      wheelhouse: "{{ __vllm_engine_vars.wheelhouse or none }}"
      pins: "{{ __vllm_engine_vars.pins }}"
      python: "{{ __vllm_engine_vars.python or __vllm_engine_python }}"
      cache_dir: "{{ __vllm_engine_vars.cache_dir }}"
      kernels: "{{ __vllm_engine_vars.kernels }}"
      on_edit: "{{ __vllm_engine_vars.on_edit }}"
      logins: "{{ __vllm_engine_vars.registry_logins }}"
      serving: "{{ __vllm_engine_serving | first | default('') }}"
  block:
    - name: Resolve the packages once for all hosts of a kind
      modelops.vllm.vllm_engine:
        state: resolved
      register: vllm_engine_resolved
      when: __vllm_engine_vars.leader == inventory_hostname

    - name: Install the engine (minutes, the first time)
      modelops.vllm.vllm_engine:
        lock: "{{ __vllm_engine_lock or omit }}"
      register: vllm_engine_result
