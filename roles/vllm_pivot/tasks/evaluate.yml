---
- name: Evaluate | Observe, and require a release that answers
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: evaluate

- name: Evaluate | Put the questions to it
  modelops.vllm.vllm_rollout:
    step: evaluate
  environment: "{{ __vllm_pivot_host.wants.environment | default({}) }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python | default('') }}"
  register: __vllm_pivot
