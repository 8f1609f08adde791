---
- name: Report | Unlock the host, and look at it once more
  modelops.vllm.vllm_rollout:
    step: unlock
  register: __vllm_pivot

- name: Report | Tell the routers what is served now
  ansible.builtin.import_tasks: routers.yml

- name: Report | Print the gate table, and publish it  # noqa: run-once[task]
  modelops.vllm.vllm_rollout:
    step: report
  run_once: true
  register: __vllm_pivot

- name: Report | Keep Prometheus's targets right
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_monitoring
    tasks_from: refresh
  when: inventory_hostname in __vllm_pivot.moved | default([])

- name: Report | Fail the hosts that are in trouble  # noqa: run-once[task]
  modelops.vllm.vllm_rollout:
    step: fail
  run_once: "{{ __vllm_pivot.is_one_refusal | default(true) }}"
  when: __vllm_pivot is undefined or inventory_hostname in __vllm_pivot.troubled
