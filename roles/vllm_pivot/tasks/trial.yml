---
- name: Trial | Start, smoke-test and measure {{ __vllm_pivot_trial.label }}
  block:
    - name: Trial | Start it behind the closed gateway
      modelops.vllm.vllm_rollout:
        step: start_trial
        trial: "{{ __vllm_pivot_trial }}"
      register: __vllm_pivot

    - name: Trial | Run the gates, with the sweep's points for the bench
      ansible.builtin.import_tasks: gates.yml

    - name: Trial | Keep their warnings
      modelops.vllm.vllm_rollout:
        step: trial_passed
        gates: "{{ __vllm_pivot_gate_results }}"
      register: __vllm_pivot

  rescue:
    - name: Trial | Record the failure and go on
      modelops.vllm.vllm_rollout:
        step: trial_failed
        trial: "{{ __vllm_pivot_trial }}"
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot
