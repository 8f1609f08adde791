---
- name: Ask the engine about the model
  modelops.vllm.vllm_model_check:
    engine: "{{ vllm_model_engine.path }}"
    model: "{{ (vllm_model_folders_result if vllm_model_snapshots[0].repo is match('/') else vllm_model_small_result).results[0].path }}"
    base: "{{ vllm_model_snapshots[0].repo }}"
    adapters: "{{ __vllm_model_adapters | items2dict(key_name='name', value_name='path') }}"
    files: "{{ __vllm_model_vars.files.folder | default(omit) }}"
    serve: "{{ __vllm_model_vars.serve }}"
    env: "{{ __vllm_model_vars.env }}"
    hardware:
      gpus: "{{ vllm_host_state.gpus | map('combine', {'driver': __vllm_model_driver} if __vllm_model_driver else {}) }}"
      host: "{{ vllm_host_state.host }}"
    waive: "{{ __vllm_model_vars.waive }}"
    user: "{{ __vllm_model_host.user }}"
    cache_dir: "{{ __vllm_model_host.dir }}/cache/model-check"
  register: vllm_model_check_result
  # Check mode installed and fetched nothing, so it can ask only about what was there.
  when: >-
    not ansible_check_mode or (vllm_model_engine.version is not none
    and [vllm_model_small_result, vllm_model_adapters_result, __vllm_model_files | default({})] | select('changed') | list | length == 0)
