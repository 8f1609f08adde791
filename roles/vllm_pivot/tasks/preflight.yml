---
- name: Preflight | Check what only the host can
  ansible.builtin.include_tasks: foresee.yml
  loop: "{{ __vllm_pivot_due }}"
  loop_control:
    loop_var: __vllm_pivot_service

- name: Preflight | Share the cards out among the host's services
  modelops.vllm.vllm_rollout:
    step: place
  register: __vllm_pivot

- name: Preflight | Go on only if no host was refused
  modelops.vllm.vllm_rollout:
    step: proceed
  register: __vllm_pivot
