---
- name: Outage | Forget the answers of an earlier playbook of this run  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    vllm_pivot_answers: {}

- name: Outage | See whether the hosts that serve were named  # noqa: run-once[task]
  modelops.vllm.vllm_sweep:
    step: outage
  run_once: true
  register: __vllm_sweep_outage

- name: Outage | Ask whether the other hosts serve
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: ask
  loop: "{{ __vllm_sweep_outage.ask }}"
  loop_control:
    loop_var: __vllm_pivot_peer

- name: Outage | Require one that does  # noqa: run-once[task]
  modelops.vllm.vllm_sweep:
    step: outage
    peers: "{{ vllm_pivot_answers }}"
  run_once: true
  when: __vllm_sweep_outage.ask | length > 0
