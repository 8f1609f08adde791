---
- name: Check the search space  # noqa: run-once[task]
  modelops.vllm.vllm_sweep:
    step: check
  module_defaults:
    modelops.vllm.vllm_sweep: "{{ __vllm_sweep_arguments }}"
  run_once: true
  any_errors_fatal: true
  register: __vllm_sweep_method
  tags: [always]  # the next task, which refuses --tags, needs its result

- name: Look at the hosts
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: begin
  vars:
    __vllm_pivot_command: sweep
    __vllm_pivot_given:
      model: "{{ __vllm_sweep_method.model }}"
      speculative: "{{ __vllm_sweep_method.speculates }}"
      needs_kin: "{{ __vllm_sweep_vars.target | length > 0 }}"

- name: Refuse what can be refused before any host changes
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: preflight

- name: Stage the sweep
  any_errors_fatal: true
  environment: "{{ __vllm_sweep_lease }}"
  module_defaults:
    modelops.vllm.vllm_sweep: "{{ __vllm_sweep_arguments }}"
  block:
    - name: Refuse to leave no host serving, unless the operator has named them
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: outage

    - name: Lock the host and install the engine
      ansible.builtin.include_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: provide

    - name: Share out the layouts that fit
      ansible.builtin.import_tasks: schedule.yml

    - name: Bring what this host's layouts need
      ansible.builtin.include_tasks: stage.yml
      when: __vllm_sweep_todo | length > 0

  rescue:
    - name: Unlock the hosts, and show what each serves
      ansible.builtin.include_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report

    - name: Stop before any host leaves service
      ansible.builtin.fail:
        msg: The sweep could not be staged, and no host left service. The failed task above says why.
