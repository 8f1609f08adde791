---
# On the hosts of a run. The routers keep what they knew of the others, and a limit need not name them.
- name: Tell routers | Read the host's names
  modelops.vllm.vllm_gateway_info:
  ignore_errors: true
  ignore_unreachable: true
  register: __vllm_gateway_own

- name: Tell routers | Take each in turn  # noqa: run-once[task]
  ansible.builtin.include_tasks: tell_router.yml
  loop: "{{ groups.vllm_router }}"
  loop_control:
    loop_var: __vllm_gateway_router
  run_once: true
