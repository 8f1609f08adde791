---
- name: Show what would be fetched
  ansible.builtin.debug:
    msg: Would check {{ item.repo }} at {{ item.commit }} against the engine, and fetch it into {{ vllm_model_cache_dir }}.
  loop: "{{ vllm_model_snapshots }}"
  loop_control:
    label: "{{ item.repo }}"
  changed_when: true
  when: not vllm_host_has_tools

- name: Check and fetch the model
  when: vllm_host_has_tools
  environment: "{{ vllm_host_environment }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  module_defaults:
    modelops.vllm.hf_snapshot:
      cache_dir: "{{ vllm_model_cache_dir }}"
      token: "{{ vllm_model_token or omit }}"
      endpoint: "{{ vllm_model_endpoint or omit }}"
      verify: "{{ vllm_model_verify }}"
      stall_timeout: "{{ vllm_model_stall_timeout }}"
      retries: "{{ vllm_model_retries }}"
  block:
    - name: Fetch the model's small files
      modelops.vllm.hf_snapshot:
        repo_id: "{{ item.repo }}"
        revision: "{{ item.commit }}"
        ignore_patterns: ["*.safetensors", "*.bin", "*.pt", "*.pth"]
      loop: "{{ vllm_model_snapshots }}"
      loop_control:
        label: "{{ item.repo }}"
      register: __vllm_model_small

    - name: Ask the engine about the model
      modelops.vllm.vllm_model_check:
        engine: "{{ vllm_model_engine.path }}"
        model: "{{ __vllm_model_small.results[0].path }}"
        serve: "{{ vllm_model_serve }}"
        env: "{{ vllm_model_env }}"
        hardware:
          gpus: "{{ vllm_host_state.gpus | map('combine', {'driver': vllm_engine_driver} if vllm_engine_driver | default('') else {}) }}"
          host: "{{ vllm_host_state.host }}"
        waive: "{{ vllm_model_waive }}"
        user: "{{ vllm_host_user }}"
        cache_dir: "{{ vllm_host_dir }}/cache/model-check"
      register: vllm_model_check_result
      # Check mode installed and fetched nothing, so it can ask only about what was there.
      when: not ansible_check_mode or (vllm_model_engine.version is not none and __vllm_model_small is not changed)

    - name: Measure the draft model
      modelops.vllm.hf_snapshot:
        repo_id: "{{ vllm_model_snapshots[1].repo }}"
        revision: "{{ vllm_model_snapshots[1].commit }}"
        verify: auto
      check_mode: true
      changed_when: false
      register: __vllm_model_draft
      when: vllm_model_snapshots | length > 1

    - name: Fetch and verify the weights
      modelops.vllm.hf_snapshot:
        repo_id: "{{ item.repo }}"
        revision: "{{ item.commit }}"
        allow_patterns: "{{ __vllm_model_mistral_files if __vllm_model_is_mistral else omit }}"
        ignore_patterns: "{{ ['model.safetensors.index.json'] if __vllm_model_is_mistral else omit }}"
        spare_bytes: "{{ vllm_model_spare_bytes | int + (__vllm_model_draft.missing_bytes | default(0) if item == vllm_model_snapshots[0] else 0) }}"
      loop: "{{ vllm_model_snapshots }}"
      loop_control:
        label: "{{ item.repo }}"
      register: vllm_model_weights_result
