---
- name: Prepare host | See that the gateway stays protected
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
    tasks_from: protection
  when: __vllm_pivot_host.place.head | length == 0

- name: Prepare host | See that nothing of the host's own would be changed
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
    tasks_from: ownership
  vars:
    __vllm_host_gets_units: true

- name: Prepare host | Keep other pivots off the host, and hold it to its record
  modelops.vllm.vllm_rollout:
    step: lock
  register: __vllm_pivot

- name: Prepare host | Prepare the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
  vars:
    __vllm_host_is_surveyed: true
