---
- name: Name the repository's code that is new to this host
  ansible.builtin.import_tasks: code.yml

- name: Show what would be fetched
  ansible.builtin.debug:
    msg: Would check {{ item.repo }} at {{ item.commit }} against the engine, and fetch it into {{ __vllm_model_vars.cache_dir }}.
  loop: "{{ __vllm_model_on_hub }}"
  loop_control:
    label: "{{ item.repo }}"
  changed_when: true
  when: not vllm_host_has_tools

- name: See what would be moved aside, on a host that has no tools yet
  modelops.vllm.hf_snapshot:
    repo_id: "{{ item.repo }}"
    revision: "{{ item.commit }}"
    cache_dir: "{{ __vllm_model_vars.cache_dir }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
  environment: "{{ __vllm_model_host.environment }}"
  loop: "{{ __vllm_model_on_hub }}"
  loop_control:
    label: "{{ item.repo }}"
  check_mode: true
  failed_when: false  # the gate is the real run's, which also finds the host's own token
  register: vllm_model_preview_result
  when: not vllm_host_has_tools

- name: Bring the profile's files, and prove the operator's folders
  ansible.builtin.include_tasks: own.yml
  when: __vllm_model_folders | length > 0 or __vllm_model_vars.files_from | default('') | length > 0

- name: Check and fetch the model
  when: vllm_host_has_tools
  environment: "{{ __vllm_model_host.environment }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  module_defaults:
    modelops.vllm.hf_snapshot:
      cache_dir: "{{ __vllm_model_vars.cache_dir }}"
      token: "{{ __vllm_model_vars.token or omit }}"
      endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
      verify: "{{ __vllm_model_vars.verify }}"
      stall_timeout: "{{ __vllm_model_vars.stall_timeout }}"
      retries: "{{ __vllm_model_vars.retries }}"
      readers: ["{{ __vllm_model_host.user }}"]
  block:
    - name: Fetch the model's small files
      modelops.vllm.hf_snapshot:
        repo_id: "{{ item.repo }}"
        revision: "{{ item.commit }}"
        ignore_patterns: "{{ __vllm_model_weights }}"
      loop: "{{ __vllm_model_on_hub }}"
      loop_control:
        label: "{{ item.repo }}"
      register: vllm_model_small_result

    - name: Fetch and verify the adapters
      modelops.vllm.hf_snapshot:
        repo_id: "{{ item.repo }}"
        revision: "{{ item.commit }}"
        allow_patterns: [config.json, adapter_config.json, "adapter_model.*"]
      loop: "{{ __vllm_model_adapters | rejectattr('repo', 'match', '/') }}"
      loop_control:
        label: "{{ item.name }}"
      register: vllm_model_adapters_result

    - name: Check the model
      ansible.builtin.import_tasks: check.yml

    - name: Measure the draft model
      modelops.vllm.hf_snapshot:
        repo_id: "{{ vllm_model_snapshots[1].repo }}"
        revision: "{{ vllm_model_snapshots[1].commit }}"
        serve: "{{ __vllm_model_vars.serve }}"
        draft: true
        verify: auto
      check_mode: true
      changed_when: false
      failed_when: __vllm_model_draft is failed and __vllm_model_draft.checks is undefined  # its checks count below
      register: __vllm_model_draft
      when: vllm_model_snapshots | length > 1

    - name: Fetch and verify the weights
      modelops.vllm.hf_snapshot:
        repo_id: "{{ item.repo }}"
        revision: "{{ item.commit }}"
        serve: "{{ __vllm_model_vars.serve }}"
        draft: "{{ item != vllm_model_snapshots[0] }}"
        spare_bytes: "{{ __vllm_model_vars.spare_bytes + (__vllm_model_draft.missing_bytes | default(0) if item == vllm_model_snapshots[0] else 0) }}"
      loop: "{{ __vllm_model_on_hub }}"
      loop_control:
        label: "{{ item.repo }}"
      register: vllm_model_weights_result
