---
- name: Bisect close | Free the last engine, and say what was found
  modelops.vllm.vllm_rollout:
    step: close_search
  environment: "{{ __vllm_pivot_lease }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_python }}"
  register: __vllm_pivot
