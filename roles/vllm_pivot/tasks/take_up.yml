---
- name: Take up | Turn to one of the host's services
  modelops.vllm.vllm_rollout:
    step: take_up
    service: "{{ __vllm_pivot_service | default(omit) }}"
  register: __vllm_pivot

# Ansible keeps what is registered until it exits, also that of another service or playbook.
- name: Take up | Set the facts that roles and hooks read, and drop earlier results  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    vllm_host_state: "{{ __vllm_pivot_host.seen | from_json }}"
    vllm_host_python: "{{ __vllm_pivot_host.wants.python }}"
    vllm_service_pivot: "{{ __vllm_pivot_host.holder }}"
    vllm_pivot_fit_result: {}
    vllm_pivot_gpus_result: {}
    vllm_engine_resolved: {}
    vllm_engine_result: {}
    vllm_model_code_result: {}
    vllm_model_preview_result: {}
    vllm_model_small_result: {}
    vllm_model_check_result: {}
    vllm_model_weights_result: {}
    vllm_model_folders_result: {}
    vllm_model_adapters_result: {}
  when: __vllm_pivot_next in ['stage', 'fit']
