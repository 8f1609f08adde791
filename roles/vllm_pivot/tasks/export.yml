---
- name: Export | Observe, and require one release
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: export

- name: Export | Write it as a profile
  modelops.vllm.vllm_rollout:
    step: export
  environment: "{{ __vllm_pivot_host.wants.environment | default({}) }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python | default('python3') }}"
  register: __vllm_pivot
