---
- name: Provide | See that the gateway stays protected
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
    tasks_from: protection
  when: __vllm_pivot_host.place.head | length == 0

- name: Provide | See that nothing of the host's own would be changed
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
    tasks_from: ownership
  vars:
    __vllm_host_gets_units: true

- name: Provide | Keep other pivots off the host, and hold it to its record
  modelops.vllm.vllm_rollout:
    step: lock
  register: __vllm_pivot

- name: Provide | Prepare the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
  vars:
    __vllm_host_is_surveyed: true

- name: Provide | Install the engine
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_engine
  vars:
    __vllm_engine_given:
      source: "{{ __vllm_pivot_host.spec.engine.source }}"
      leader: "{{ __vllm_pivot_host.spec.engine.leader }}"
      lock: "{{ __vllm_pivot_host.spec.engine.lock }}"
      pins: "{{ __vllm_pivot_host.spec.engine.pins }}"
