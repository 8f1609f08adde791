---
- name: Trial | Start, smoke-test and measure {{ __vllm_sweep_asked_one.item.label }}
  vars:
    __vllm_sweep_trial: "{{ __vllm_sweep_asked_one.item }}"
    __vllm_sweep_own:
      name: "sweep-{{ __vllm_pivot_request.name }}"
      layout: "{{ __vllm_sweep_trial.layout }}"
      snapshots: "{{ __vllm_sweep_trial.snapshots }}"
      serve: "{{ __vllm_sweep_trial.serve }}"
      argv: "{{ __vllm_sweep_asked_one.argv }}"
    __vllm_sweep_release: "{{ __vllm_sweep_base | combine(__vllm_sweep_own) }}"
  block:
    - name: Trial | Stop if the engine refused its options
      ansible.builtin.fail:
        msg: "{{ __vllm_sweep_asked_one.msg }}"
      when: not __vllm_sweep_asked_one.argv | default(none) is sequence

    - name: Trial | Start it behind the closed gateway
      modelops.vllm.vllm_release:
        state: started
        trial: true
        release: "{{ __vllm_sweep_release }}"
        pivot: "{{ vllm_service_pivot }}"
      register: __vllm_sweep_start

    - name: Trial | Smoke-test it
      modelops.vllm.vllm_smoke:
        url: "{{ __vllm_sweep_start.urls[0] }}"
      module_defaults:
        modelops.vllm.vllm_smoke: "{{ __vllm_sweep_release | modelops.vllm._smoke_arguments(vllm_host_state.record) }}"
      vars:
        ansible_python_interpreter: "{{ vllm_host_python }}"

    - name: Trial | Measure each point
      modelops.vllm.vllm_bench:
        url: "{{ __vllm_sweep_start.urls[0] }}"
        engine: "{{ __vllm_sweep_release.engine.path }}"
        tokenizer: "{{ __vllm_sweep_trial.snapshots[0].path }}"
        input_len: "{{ item.input_len }}"
        output_len: "{{ item.output_len }}"
        concurrency: ["{{ item.concurrency }}"]
        rounds: "{{ __vllm_sweep_method.rounds }}"
        warmup_rounds: 2
        range_ratio: "{{ __vllm_sweep_method.range_ratio }}"
        chat_template: "{{ __vllm_sweep_method.speculates }}"
        prompts_file: "{{ __vllm_sweep_prompts if __vllm_sweep_method.prompts else omit }}"
        layout: "{{ __vllm_sweep_trial.layout }}"
        speculative: "{{ __vllm_sweep_trial.speculative }}"
        gpu_indexes: "{{ __vllm_sweep_start.gpus }}"
        trust_remote_code: "{{ '--trust-remote-code' in __vllm_sweep_release.argv }}"
        user: "{{ __vllm_sweep_base.user }}"
        timeout: "{{ __vllm_sweep_vars.point_timeout }}"
        journal: "{{ __vllm_sweep_view.journal }}"
      vars:
        ansible_python_interpreter: "{{ vllm_host_python }}"
      loop: "{{ __vllm_sweep_trial.shapes }}"
      loop_control:
        label: "{{ __vllm_sweep_trial.label }}, {{ item.input_len }}/{{ item.output_len }} at {{ item.concurrency }}"

  rescue:
    - name: Trial | Record the failure and go on
      ansible.builtin.set_fact:
        __vllm_sweep_host: "{{ __vllm_sweep_host | combine({'failures': [__vllm_sweep_failure]}, list_merge='append') }}"
      vars:
        __vllm_sweep_failure:
          label: "{{ __vllm_sweep_trial.label }}"
          reason: "{{ __vllm_pivot_error }}"
          diagnosis: "{{ ansible_failed_result.diagnosis | default(none) }}"
