---
- name: Preflight | Check the model's profile and the variables  # noqa: run-once[task]
  modelops.vllm.vllm_request:
    wishes: "{{ __vllm_pivot_wishes }}"
  run_once: true

- name: Preflight | Check the folder for weights
  ansible.builtin.assert:
    that: __vllm_model_vars.cache_dir is match(__vllm_host_folder_pattern)
    fail_msg: vllm_model_cache_dir must be an absolute path without spaces, outside /tmp and /var/tmp.
    quiet: true

- name: Preflight | Check the gateway's settings
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
    tasks_from: preflight

- name: Preflight | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Preflight | Refuse a host without GPUs
  ansible.builtin.fail:
    msg: nvidia-smi shows no card here. Install the NVIDIA driver, or set vllm_host_require_gpus=false for a CPU engine.
  when: __vllm_host_vars.require_gpus and vllm_host_state.gpus | length == 0

- name: Preflight | Check the groups that serve one replica  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __vllm_pivot_places: "{{ __vllm_pivot_surveys | modelops.vllm._declared_places(groups, __vllm_pivot_vars.waive) }}"
  run_once: true

- name: Preflight | Set the workers apart
  ansible.builtin.import_tasks: place.yml

- name: Preflight | Work out what the host should serve
  modelops.vllm.vllm_request:
    wishes: "{{ __vllm_pivot_wishes }}"
    host: "{{ vllm_host_state }}"
    nodes: "{{ __vllm_pivot_nodes }}"
  register: __vllm_pivot_wanted

- name: Preflight | Hold it to the workflow's plan
  ansible.builtin.import_tasks: workflow_hold.yml
  when: __vllm_pivot_vars.workflow

- name: Preflight | Pin the engine and the model for the whole fleet  # noqa: run-once[task]
  modelops.vllm.vllm_resolve:
    requests: "{{ __vllm_pivot_requests }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
  environment: "{{ __vllm_host_vars.environment }}"
  run_once: true
  register: __vllm_pivot_pinned

- name: Preflight | Keep the host's request, and drop the results of an earlier one  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    __vllm_pivot_request: "{{ __vllm_pivot_pinned.requests[inventory_hostname] }}"
    __vllm_engine_resolved: {}
    vllm_engine_result: {}
    vllm_model_check_result: {}
    vllm_model_weights_result: {}

- name: Preflight | See that the Hub has the model's files
  modelops.vllm.vllm_hub_check:
    snapshots: "{{ __vllm_pivot_request.snapshots }}"
    cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
  environment: "{{ __vllm_host_vars.environment }}"
  when: __vllm_pivot_request.snapshots != __vllm_pivot_current.release.snapshots | default([])
