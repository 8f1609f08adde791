---
- name: Outage | Forget the answers of an earlier playbook of this run
  ansible.builtin.set_fact:
    vllm_pivot_answers: {}

- name: Outage | See whether the hosts that serve were named  # noqa: run-once[task]
  modelops.vllm.vllm_rollout:
    step: outage
  run_once: true
  register: __vllm_pivot_outage

- name: Outage | Ask whether the other hosts serve
  ansible.builtin.include_tasks: ask.yml
  loop: "{{ __vllm_pivot_outage.ask }}"
  loop_control:
    loop_var: __vllm_pivot_peer

- name: Outage | Require one that does  # noqa: run-once[task]
  modelops.vllm.vllm_rollout:
    step: outage
    results:
      others: "{{ vllm_pivot_answers }}"
  run_once: true
  when: __vllm_pivot_outage.ask | length > 0
