---
- name: Code | Compare the repository's code with what this host last trusted
  modelops.vllm.vllm_code_review:
    snapshots: "{{ vllm_model_snapshots }}"
    serve: "{{ __vllm_model_vars.serve }}"
    record: "{{ vllm_host_state.services[__vllm_model_vars.service | default('default')].record | default(vllm_host_state.services.default.record) }}"
    cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
  environment: "{{ __vllm_model_host.environment }}"
  register: vllm_model_code_result
  # Only saves the call. The module decides what the option means.
  when: __vllm_model_vars.serve | select('search', 'remote.code') | list | length > 0

- name: Code | Name the files before any of them runs
  ansible.builtin.debug:
    msg: "{{ vllm_model_code_result.checks | map(attribute='detail') }}"
  when: vllm_model_code_result.checks | default([]) | length > 0
