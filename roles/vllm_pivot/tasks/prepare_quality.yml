---
- name: Prepare quality | Install lm-eval, and have the release that serves answer the questions
  modelops.vllm.vllm_rollout:
    step: prepare_quality
  environment: "{{ __vllm_pivot_host.wants.environment }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python }}"
  register: __vllm_pivot
