---
- name: Install the engine (minutes, the first time)
  modelops.vllm.vllm_engine:
    source: "{{ vllm_engine_source }}"
    root: "{{ vllm_host_dir }}/engines"
    variant: "{{ vllm_engine_variant }}"
    index: "{{ vllm_engine_index }}"
    python: "{{ vllm_engine_python or __vllm_engine_python }}"
    cache_dir: "{{ vllm_engine_cache_dir }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python if vllm_host_has_tools else vllm_host_state.python }}"
    # Ubuntu 22.04's Python is too old for vLLM, so uv fetches one.
    __vllm_engine_python: "{{ '3.12' if vllm_host_state.system.version == '22.04' else __vllm_host_system.python }}"
  environment: "{{ vllm_host_environment }}"
  register: vllm_engine_result
