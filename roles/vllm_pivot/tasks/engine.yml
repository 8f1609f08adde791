---
- name: Engine | Install the engine
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_engine
  vars:
    __vllm_engine_given:
      source: "{{ __vllm_pivot_host.spec.engine.source }}"
      leader: "{{ __vllm_pivot_host.spec.engine.leader }}"
      lock: "{{ __vllm_pivot_host.spec.engine.lock }}"
      pins: "{{ __vllm_pivot_host.spec.engine.pins }}"
