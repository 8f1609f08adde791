---
- name: Plan service | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

- name: Plan service | Run the gates that need no engine
  check_mode: true
  block:
    - name: Plan service | Count the memory
      ansible.builtin.import_tasks: fit.yml
      # A pivot asks no fit of a CPU host, so its workflow must get past the plan.
      when: not __vllm_pivot_host.wants.workflow or __vllm_pivot_host.wants.require_gpus or vllm_host_state.gpus | length > 0

    - name: Plan service | Count what it needs beside other services
      ansible.builtin.include_tasks: claim.yml
      when: __vllm_pivot_host.wants.is_placed | default(false)

  rescue:
    - name: Plan service | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Plan service | Fill the host's row of the report
  modelops.vllm.vllm_rollout:
    step: fitted
    results: "{{ __vllm_pivot_results }}"
  register: __vllm_pivot
