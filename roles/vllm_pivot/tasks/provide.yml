---
- name: Provide | Lock the host
  ansible.builtin.import_tasks: lock.yml

- name: Provide | Prepare the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host

- name: Provide | Install the engine
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_engine
  vars:
    vllm_engine_source: "{{ __vllm_pivot_request.engine.source }}"
    vllm_engine_leader: "{{ __vllm_pivot_request.engine.leader }}"
    __vllm_engine_all_pins: "{{ __vllm_pivot_request.engine.pins }}"
