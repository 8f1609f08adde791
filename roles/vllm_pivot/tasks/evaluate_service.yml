---
- name: Evaluate service | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

- name: Evaluate service | Put the questions to it
  modelops.vllm.vllm_rollout:
    step: evaluate
  environment: "{{ __vllm_pivot_host.wants.environment | default({}) }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python | default('') }}"
  register: __vllm_pivot
