---
- name: Provide | See that the gateway stays protected
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
    tasks_from: protection
  when: __vllm_pivot_place.head | length == 0

- name: Provide | Lock the host
  ansible.builtin.import_tasks: lock.yml

- name: Provide | Prepare the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host

- name: Provide | Install the engine
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_engine
  vars:
    __vllm_engine_given:
      source: "{{ __vllm_pivot_request.engine.source }}"
      leader: "{{ __vllm_pivot_request.engine.leader }}"
      pins: "{{ __vllm_pivot_request.engine.pins }}"
