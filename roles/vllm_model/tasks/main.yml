---
- name: Show what would be fetched
  ansible.builtin.debug:
    msg: Would check {{ item.repo }} at {{ item.commit }} against the engine, and fetch it into {{ __vllm_model_vars.cache_dir }}.
  loop: "{{ vllm_model_snapshots }}"
  loop_control:
    label: "{{ item.repo }}"
  changed_when: true
  when: not vllm_host_has_tools

- name: Check and fetch the model
  when: vllm_host_has_tools
  environment: "{{ __vllm_host_vars.environment }}"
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
        serve: "{{ __vllm_model_vars.serve }}"
        env: "{{ __vllm_model_vars.env }}"
        hardware:
          gpus: "{{ vllm_host_state.gpus | map('combine', {'driver': __vllm_model_driver} if __vllm_model_driver else {}) }}"
          host: "{{ vllm_host_state.host }}"
        waive: "{{ __vllm_model_vars.waive }}"
        user: "{{ __vllm_host_vars.user }}"
        cache_dir: "{{ __vllm_host_vars.dir }}/cache/model-check"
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
        spare_bytes: "{{ __vllm_model_vars.spare_bytes + (__vllm_model_draft.missing_bytes | default(0) if item == vllm_model_snapshots[0] else 0) }}"
      loop: "{{ vllm_model_snapshots }}"
      loop_control:
        label: "{{ item.repo }}"
      register: vllm_model_weights_result
