---
# For the playbooks drain, resume, logs and history, which each name their command.
- name: Care | Observe and plan
  ansible.builtin.import_tasks: begin.yml

- name: Care | Do what was asked
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Care | Keep pivots off a host that is to change
      modelops.vllm.vllm_rollout:
        step: hold
      register: __vllm_pivot

    - name: Care | Smoke-test a host before it gets clients again
      ansible.builtin.include_tasks: gates.yml
      when: __vllm_pivot_next == 'gates'
  rescue:
    - name: Care | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Care | Drain, resume or read the host
  modelops.vllm.vllm_rollout:
    step: attend
    gates: "{{ __vllm_pivot_gate_results }}"
  environment: "{{ __vllm_pivot_lease }}"
  register: __vllm_pivot
