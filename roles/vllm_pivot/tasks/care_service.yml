---
- name: Care service | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

- name: Care service | Do what was asked
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Care service | Keep pivots off a host that is to change
      modelops.vllm.vllm_rollout:
        step: hold
      register: __vllm_pivot

    - name: Care service | Smoke-test a host before it gets clients again
      ansible.builtin.include_tasks: gates.yml
      when: __vllm_pivot_next == 'gates'
  rescue:
    - name: Care service | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Care service | Drain, resume or read the host
  modelops.vllm.vllm_rollout:
    step: attend
    gates: "{{ __vllm_pivot_gate_results }}"
  environment: "{{ __vllm_pivot_lease }}"
  register: __vllm_pivot
