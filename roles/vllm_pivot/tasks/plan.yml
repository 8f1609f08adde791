---
- name: Plan | Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: plan

- name: Plan | Run the gates that need no engine
  check_mode: true
  when: __vllm_pivot_next == 'fit'
  block:
    - name: Plan | Count the memory
      ansible.builtin.import_tasks: fit.yml
      # A pivot asks no fit of a CPU host, so its workflow must get past the plan.
      when: not __vllm_pivot_host.wants.workflow or __vllm_pivot_host.wants.require_gpus or vllm_host_state.gpus | length > 0

  rescue:
    - name: Plan | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Plan | Fill the host's row of the report
  modelops.vllm.vllm_rollout:
    step: fitted
    results: "{{ __vllm_pivot_results }}"
  register: __vllm_pivot

- name: Plan | Report
  ansible.builtin.import_tasks: report.yml
